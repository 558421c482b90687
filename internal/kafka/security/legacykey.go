package security

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"crypto/x509/pkix"
	"encoding/asn1"
	"slices"

	"golang.org/x/text/encoding/unicode"
)

var pbeWithSHA1And3DES = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 1, 3}

// decryptPKCS12Key opens a key encrypted with PBE-SHA1-3DES, which Kafka's users pick because older Java
// reads nothing newer from PEM. It reports false for any other scheme. A wrong password yields garbage.
func decryptPKCS12Key(der []byte, password string) ([]byte, bool) {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Data      []byte
	}
	_, err := asn1.Unmarshal(der, &info)
	if err != nil || !info.Algorithm.Algorithm.Equal(pbeWithSHA1And3DES) {
		return nil, false
	}
	if len(info.Data) == 0 || len(info.Data)%des.BlockSize != 0 {
		return nil, false
	}

	var parameters struct {
		Salt       []byte
		Iterations int
	}
	_, err = asn1.Unmarshal(info.Algorithm.Parameters.FullBytes, &parameters)
	if err != nil || len(parameters.Salt) == 0 || parameters.Iterations > 1e7 {
		return nil, false
	}

	const keyPurpose, ivPurpose = 1, 2
	encoder := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder()
	secret, _ := encoder.Bytes([]byte(password + "\x00"))
	key := deriveKey(keyPurpose, parameters.Salt, secret, parameters.Iterations)[:24]
	iv := deriveKey(ivPurpose, parameters.Salt, secret, parameters.Iterations)[:des.BlockSize]

	block, _ := des.NewTripleDESCipher(key) // It fails only for a key of another length.
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(info.Data, info.Data)

	padding := int(info.Data[len(info.Data)-1])
	return info.Data[:max(0, len(info.Data)-padding)], true
}

// deriveKey returns 40 bytes by RFC 7292, appendix B.2.
func deriveKey(purpose byte, salt, secret []byte, iterations int) (key []byte) {
	stretch := func(b []byte) []byte {
		size := (len(b) + sha1.BlockSize - 1) / sha1.BlockSize * sha1.BlockSize
		return bytes.Repeat(b, size/len(b)+1)[:size]
	}

	input := slices.Concat(stretch(salt), stretch(secret))
	for range 2 {
		digest := sha1.Sum(slices.Concat(stretch([]byte{purpose}), input))
		for range iterations - 1 {
			digest = sha1.Sum(digest[:])
		}
		key = append(key, digest[:]...)

		// Each block of the input, as a big-endian number, grows by the digest plus one.
		addend := stretch(digest[:])
		for block := range slices.Chunk(input, sha1.BlockSize) {
			carry := 1
			for i := len(block) - 1; i >= 0; i-- {
				carry += int(block[i]) + int(addend[i])
				block[i] = byte(carry)
				carry >>= 8
			}
		}
	}
	return key
}
