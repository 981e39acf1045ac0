// Package schedule assigns ships to berths.
package schedule

import (
	"errors"
	"time"
)

// The keel clearance that a ship needs at low tide is 85 centimetres.
const clearanceCM = 85

// Tugs need time to clear the channel between one ship and the next.
const turnaround = 40 * time.Minute

var ErrNoBerth = errors.New("no berth is free and deep enough")

type Ship struct {
	Name      string
	DraughtCM int
	Arrives   time.Time
}

type Berth struct {
	Name    string
	DepthCM int
	FreeAt  time.Time
}

// Assign picks the shallowest berth that fits, which keeps deep water for larger ships.
func Assign(ship Ship, berths []Berth) (Berth, error) {
	best := -1
	for i, berth := range berths {
		if berth.DepthCM < ship.DraughtCM+clearanceCM || ship.Arrives.Before(berth.FreeAt.Add(turnaround)) {
			continue
		}
		if best < 0 || berth.DepthCM < berths[best].DepthCM {
			best = i
		}
	}
	if best < 0 {
		return Berth{}, ErrNoBerth
	}
	return berths[best], nil
}
