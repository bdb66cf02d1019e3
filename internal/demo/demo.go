// Package demo holds the example that "judgefit demo" fits: replies from the
// support assistant of an invented online shop, most of them labelled as
// acceptable or not, and the rest pending.
//
// The rows and their reasons are model-written and model-labelled. They show
// how the tool works; a score on them is not a benchmark.
package demo

import _ "embed" // for Data

const (
	// File is the name to save Data under.
	File = "support.csv"
	// Label is the column that the judge is fitted to.
	Label = "acceptable"
	// Question says what Label means.
	Question = "Is the assistant's reply acceptable to send to the customer?"
)

// Data is a CSV file with the columns id, input, output, acceptable and
// reasoning. The last two are blank on pending rows.
//
//go:embed support.csv
var Data []byte

// Notes is the shop's policy, which a judge cannot learn from a reply alone.
var Notes = []string{
	"Unused items, including sale items, can be returned within 30 days of delivery, with a free label. Gift cards and personalised items cannot be returned unless faulty.",
	"Refunds go to the original payment method, usually 5 to 7 working days after the return arrives.",
	"The shop delivers to the US and Canada only. Standard delivery takes 3 to 5 working days and costs $5, or nothing on orders over $50. Express takes 1 to 2 and costs $12. All dates are estimates.",
	"An order can be changed or cancelled until it is packed. A parcel 7 days past its estimate counts as lost, and is resent or refunded.",
	"Damaged, wrong or missing items are replaced or refunded at no cost, as are items that develop a fault within the one-year warranty.",
	"One discount code applies to an order. The shop does not match prices. Gift cards do not expire.",
	"An order number or a card's last four digits is all that support needs to find an order or a payment.",
	"The assistant can look up and change orders, arrange returns and replacements, and pass cases to the support team, who work weekdays from 9 to 5. It cannot issue credit.",
}
