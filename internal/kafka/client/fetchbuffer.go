package client

import "time"

// FetchBuffer holds one fetch response. The next response is read into the same memory, behind a borrower
// who may still be using the last one. The zero value is ready to use.
type FetchBuffer struct {
	// Waited sums the time that reading stood still for a borrower, which is not the broker's time.
	Waited time.Duration

	bytes    []byte
	released chan int // The channel is nil if nothing is lent.
	free     int      // The borrower is done with so many bytes.
}

// Lend keeps the response's batches from being overwritten. The borrower goes through them in order, and
// sends on the channel how many of their bytes it is done with. It may do that up to the given number of
// times, and it closes the channel at the end.
func (b *FetchBuffer) Lend(times int) chan<- int {
	b.released = make(chan int, times)
	b.free = 0
	return b.released
}

// fill reads a response of the given size, piece by piece as the memory becomes free.
func (b *FetchBuffer) fill(size int, read func(piece []byte) error) error {
	if cap(b.bytes) < size {
		// The spare quarter lets the next response be larger, and untouched pages cost nothing.
		// A borrower keeps the old memory, so there is nobody to wait for.
		b.bytes = make([]byte, size+size/4)
		b.released = nil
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

// awaitFree waits until the free memory reaches past the position from, and returns where it ends.
func (b *FetchBuffer) awaitFree(from int) int {
	for b.released != nil && b.free <= from {
		began := time.Now()
		free, stillLent := <-b.released
		b.free = free
		if !stillLent {
			b.released = nil
		}
		b.Waited += time.Since(began)
	}

	if b.released == nil {
		return len(b.bytes)
	}
	return min(b.free, len(b.bytes))
}
