package detect

// joined holds sets that can be merged. It leads from a member, perhaps through others,
// to the one that stands for its set. A value that it lacks is a set by itself.
type joined[T comparable] map[T]T

// leader returns the member that stands for x's set.
func (j joined[T]) leader(x T) T {
	next, led := j[x]
	if !led {
		return x
	}
	j[x] = j.leader(next)
	return j[x]
}

// join merges a's set into b's.
func (j joined[T]) join(a, b T) {
	if a, b = j.leader(a), j.leader(b); a != b {
		j[a] = b
	}
}
