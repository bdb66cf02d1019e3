package label

// YesNoClass finds the class that says yes, or no: of a boolean label, or of a categorical
// one that has just one class for each.
func (s Schema) YesNoClass(yes bool) (class Value, found bool) {
	if s.Type == Boolean {
		return Bool(yes), true
	}
	sides := map[bool][]string{}
	for _, option := range s.Options {
		if says, ok := ParseBool(option); ok {
			sides[says] = append(sides[says], option)
		}
	}
	if s.Type != Categorical || len(sides[true]) != 1 || len(sides[false]) != 1 {
		return Value{}, false
	}
	return Choice(sides[yes][0]), true
}
