package label

// Pair says how the answers of a pairwise label name the two outputs that a row compares.
// Any other answer, such as a tie, holds in either order.
type Pair struct {
	// Columns hold the outputs, and Answers[i] prefers the one in Columns[i].
	Columns [2]string `json:"columns"`
	Answers [2]string `json:"answers"`
}

// Mirror returns the answer that means v once the two outputs have changed places.
func (p Pair) Mirror(v Value) Value {
	switch v {
	case Choice(p.Answers[0]):
		return Choice(p.Answers[1])
	case Choice(p.Answers[1]):
		return Choice(p.Answers[0])
	}
	return v
}
