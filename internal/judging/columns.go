package judging

import (
	"slices"

	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// Columns is a source's columns, in order.
type Columns []trace.Column

// With gives the index of the first column with the role, or -1.
func (cs Columns) With(role trace.Role) int {
	return slices.IndexFunc(cs, func(c trace.Column) bool { return c.Role == role })
}

// Named gives the index of the column of that name, however it is spelt, or -1.
func (cs Columns) Named(name string) int {
	return slices.IndexFunc(cs, func(c trace.Column) bool { return table.Key(c.Name) == table.Key(name) })
}

// Names is the header.
func (cs Columns) Names() []string {
	names := make([]string, len(cs))
	for i, column := range cs {
		names[i] = column.Name
	}
	return names
}
