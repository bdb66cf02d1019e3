package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Calibration says what the judge's confidence is worth. It counts single passes,
// and takes as right whatever Scorer.IsError lets by.
type Calibration struct {
	MeanWhenRight *float64 `json:"mean_when_right"`
	MeanWhenWrong *float64 `json:"mean_when_wrong"`
	Bands         []Band   `json:"bands"`
	// WithoutConfidence counts the answers that came with no usable confidence.
	WithoutConfidence int `json:"without_confidence"`
	// Separates is set when right answers rank above wrong ones by more than chance explains.
	Separates bool `json:"separates"`
}

// Band is the answers whose confidence lies from Low to High, both included.
type Band struct {
	Low      int      `json:"low"`
	High     int      `json:"high"`
	Answers  int      `json:"answers"`
	Accuracy *float64 `json:"accuracy"`
}

func (s Scorer) calibrate(rows []Observation, passes int, rowWeight float64) Calibration {
	c := Calibration{Bands: []Band{{Low: 0, High: 59}, {Low: 60, High: 79}, {Low: 80, High: 89}, {Low: 90, High: 100}}}
	var right, wrong []float64
	for _, row := range rows {
		for _, a := range row.Passes[:passes] {
			switch {
			case a.Value.IsZero():
			case a.Confidence == nil || *a.Confidence < 0 || *a.Confidence > 100:
				c.WithoutConfidence++
			case !s.IsError(row.Truth, a.Value):
				right = append(right, float64(*a.Confidence))
			default:
				wrong = append(wrong, float64(*a.Confidence))
			}
		}
	}
	c.MeanWhenRight = ratio(floats.Sum(right), float64(len(right)))
	c.MeanWhenWrong = ratio(floats.Sum(wrong), float64(len(wrong)))
	for i := range c.Bands {
		band := &c.Bands[i]
		inside := func(confidence float64) bool {
			return confidence >= float64(band.Low) && confidence <= float64(band.High)
		}
		hits := floats.Count(inside, right)
		band.Answers = hits + floats.Count(inside, wrong)
		band.Accuracy = ratio(float64(hits), float64(band.Answers))
	}
	c.Separates = separates(right, wrong, rowWeight/float64(passes))
	return c
}

// separates asks that a right answer outrank a wrong one at least 60% of the time, and
// that a one-sided Mann-Whitney test at 5% agrees when each answer has the given weight.
func separates(right, wrong []float64, weight float64) bool {
	const usefulShare, oneSidedZ = 0.6, 1.6448536269514722
	if len(right) == 0 || len(wrong) == 0 {
		return false
	}
	r, w := float64(len(right)), float64(len(wrong))
	rankSum := floats.Sum(ranks(slices.Concat(right, wrong))[:len(right)])
	share := (rankSum - r*(r+1)/2) / (r * w)
	r, w = r*weight, w*weight
	return share >= usefulShare && share-0.5 > oneSidedZ*math.Sqrt((r+w+1)/(12*r*w))
}
