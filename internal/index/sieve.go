package index

// sieve rules out most of the texts that lack a substring. For each 64 slots it has
// one word for each hash of three letters, with a bit for each slot whose text has such three.
type sieve []*[sieveHashes]uint64

const (
	sieveBits   = 10
	sieveHashes = 1 << sieveBits
)

func trigramHash(text string, end int) uint32 {
	return (uint32(text[end-2]) | uint32(text[end-1])<<8 | uint32(text[end])<<16) * 0x9E3779B1 >> (32 - sieveBits)
}

func (v *sieve) add(s slot, text string) {
	for int(s/64) >= len(*v) {
		*v = append(*v, new([sieveHashes]uint64))
	}
	block, bit := (*v)[s/64], uint64(1)<<(s%64)
	for end := 2; end < len(text); end++ {
		block[trigramHash(text, end)] |= bit
	}
}

// narrow clears, in the words of a set of slots, those whose text cannot hold the needle.
func (v sieve) narrow(words []uint64, needle string) {
	var hashes []uint32
	for end := 2; end < len(needle) && len(hashes) < 64; end++ {
		hashes = append(hashes, trigramHash(needle, end))
	}
	for i := range min(len(words), len(v)) {
		for j := 0; j < len(hashes) && words[i] != 0; j++ {
			words[i] &= v[i][hashes[j]]
		}
	}
}
