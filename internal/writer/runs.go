package writer

import "unicode"

// A run is 8 words, or 20 characters of a script without spaces, or a mix of the two.
const (
	runWeight  = 40
	wordWeight = runWeight / 8
	charWeight = runWeight / 20
	// wholeWeight is 5 words. A shorter text, such as "asks for the password", is just the usual way to say a thing.
	wholeWeight = 5 * wordWeight
)

// Unspaced reports whether r belongs to a script that puts no spaces between words.
func Unspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}

// InWord reports whether r can be part of a word.
func InWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.IsMark(r)
}

// eachRun calls visit with a hash of every run in text, and returns the text's weight.
// Letter case and punctuation do not count, so they cannot disguise a copy.
func eachRun(text string, visit func(uint64)) (total int) {
	const prime = 1099511628211 // FNV's
	type token struct {
		hash   uint64
		weight int
	}
	var buffer [64]token
	window, weight := buffer[:0], 0
	add := func(t token) {
		if len(window) == cap(window) {
			window = append(buffer[:0], window...)
		}
		window, weight, total = append(window, t), weight+t.weight, total+t.weight
		for weight >= runWeight {
			var run uint64
			for _, t := range window {
				run = (run ^ t.hash) * prime
			}
			visit(run)
			window, weight = window[1:], weight-window[0].weight
		}
	}
	var word uint64
	for _, r := range text + " " {
		unspaced := Unspaced(r)
		if !unspaced && InWord(r) {
			word = (word ^ uint64(unicode.ToLower(r))) * prime
			continue
		}
		if word != 0 {
			add(token{word, wordWeight})
			word = 0
		}
		if unspaced {
			add(token{uint64(r) * prime, charWeight})
		}
	}
	return total
}
