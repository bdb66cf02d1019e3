package model

import "context"

// moreRoom is given to a model that thinks past the usual limit.
const moreRoom = 28 << 10

// roomKey files, in the reply log, that this model needs more room.
func (c *Client) roomKey() string { return "room-" + c.key(Request{}, 0) }

// withRoom gives a request the room that the model is known to need.
func (c *Client) withRoom(req Request) Request {
	if c.needsRoom.Load() {
		req.ExtraRoom = moreRoom
	}
	return req
}

// askWithRoom asks once more, with more room, if the reply runs out of it. When that
// helps, later requests get the room at once, in this process and in later ones.
func (c *Client) askWithRoom(ctx context.Context, call call) (Reply, error) {
	call.Request = c.withRoom(call.Request)
	reply, err := c.ask(ctx, call)
	if err != nil || !c.wantsRoom(call.Request, reply) {
		return reply, err
	}
	call.ExtraRoom = moreRoom
	reply, err = c.ask(ctx, call)
	if err == nil && reply.Stop == Done && c.needsRoom.CompareAndSwap(false, true) {
		err = c.replies.Put(c.roomKey(), entry{})
	}
	return reply, err
}

// wantsRoom reports whether a reply was cut off by our own limit, and that can be raised.
func (c *Client) wantsRoom(req Request, reply Reply) bool {
	mayGrow := req.ExtraRoom == 0 && c.traits.Thinking > 0 && !c.traits.FixedRoom
	return mayGrow && reply.Stop == CutOff && reply.Usage.Output >= c.outputLimit(req)*9/10
}

func (c *Client) outputLimit(req Request) int {
	return req.MaxTokens + c.traits.Thinking + req.ExtraRoom
}
