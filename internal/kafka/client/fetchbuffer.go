package client

import "time"

// FetchBuffer holds one fetch response. The next is read into the same memory, behind whoever still uses the last.
// The zero value is ready to use.
type FetchBuffer struct {
	// Waited sums the time that reading stood still for that user, which is not the broker's time.
	Waited time.Duration

	bytes    []byte
	released chan int // nil if nothing is lent
	free     int
}

// Lend keeps the response's batches from being overwritten. The borrower goes through them in order, and may send up to
// so many times how many of their bytes it is done with. It closes the channel at the end.
func (b *FetchBuffer) Lend(times int) chan<- int {
	b.released, b.free = make(chan int, times), 0
	return b.released
}

// fill reads a response of the given size, piece by piece as the memory becomes free.
func (b *FetchBuffer) fill(size int, read func(piece []byte) error) error {
	if cap(b.bytes) < size {
		b.bytes, b.released = make([]byte, size+size/4), nil // room for the next to be larger; untouched pages cost nothing
	}
	b.bytes = b.bytes[:size]
	for filled := 0; filled < size; {
		end := b.awaitFree(filled)
		if err := read(b.bytes[filled:end]); err != nil {
			return err
		}
		filled = end
	}
	return nil
}

// awaitFree returns the end of the free memory, once that is past from.
func (b *FetchBuffer) awaitFree(from int) int {
	for b.released != nil && b.free <= from {
		began, lent := time.Now(), false
		if b.free, lent = <-b.released; !lent {
			b.released = nil
		}
		b.Waited += time.Since(began)
	}
	if b.released == nil {
		return len(b.bytes)
	}
	return min(b.free, len(b.bytes))
}
