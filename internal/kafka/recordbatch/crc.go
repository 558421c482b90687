package recordbatch

import "hash/crc32"

// A CRC is a remainder of polynomials, so CRC(header + body) = CRC(header)·x^(8·len(body)) + CRC(body).
// Both body terms are known once a batch is encoded. Polynomials here hold x^0 in the top bit.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// multiply returns a·b modulo the CRC's polynomial. It does not branch on the bits: the negative of a bit
// is a mask of all ones or all zeros.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		// Add b if a has this power of x, and then multiply b by x.
		product ^= b & -(a >> 31)
		b = (b >> 1) ^ (crc32.Castagnoli & -(b & 1))
	}
	return product
}

// shiftFor returns x^(8·length), by repeated squaring.
func shiftFor(length int) uint32 {
	const (
		one     = 1 << 31
		xToThe8 = 1 << 23
	)

	shift := uint32(one)
	square := uint32(xToThe8)
	for ; length > 0; length >>= 1 {
		if length&1 == 1 {
			shift = multiply(shift, square)
		}
		square = multiply(square, square)
	}
	return shift
}
