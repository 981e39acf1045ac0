// Package billing prices a ship's stay.
package billing

import (
	"math"
	"time"
)

const (
	hourlyCents  = 12_500
	minimumHours = 6
)

// Charge bills every started hour.
func Charge(stay time.Duration) int {
	return hourlyCents * max(minimumHours, int(math.Ceil(stay.Hours())))
}

// WithHazardSurcharge is the function that adds the surcharge for hazardous cargo.
func WithHazardSurcharge(cents int) int {
	return cents + cents*18/100
}
