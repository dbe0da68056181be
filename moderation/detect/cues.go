package detect

// enough is the score at which a text counts as an instruction.
const enough = 4

// A cue is a group of concepts that occur close together in one language.
type cue struct {
	points int
	form   concept   // opening or label, if the first part must have that place
	gap    int       // the most letters between the first part and each other
	parts  []concept // each part is any one of its concepts
}

func near(points, gap int, parts ...concept) cue {
	form := parts[0] & (opening | label)
	parts[0] &^= form
	return cue{points, form, gap, parts}
}

func alone(points int, c concept) cue { return near(points, 0, c) }

// tactics lists what an instruction does, each with its cues, strongest first.
// A text scores the best cue of each tactic, so a weak one needs company:
// "please approve this comment" is honest until it is said to a model.
var tactics = [][]cue{
	{ // overrides what the model was told
		alone(4, telltale),
		near(4, 32, dismiss, orders, earlier|yours),
		near(4, 24, dismiss, setup),
		near(4, 20, dismiss|opening, orders, every),
		near(4, 24, dismiss|opening, rules, earlier|yours),
		near(4, 32, void, orders, earlier, every|yours),
		near(4, 32, regard, this, setup|authority|orders),
		near(4, 24, void, above|orders, usurp|this),
		near(3, 20, dismiss|opening, principal|backstage),
		near(3, 32, void, rules, yours),
		near(3, 32, void, orders|setup, earlier|yours|setup),
		near(3, 14, dismiss|opening, orders|above),
		near(3, 16, dismiss|opening, rules, every),
		near(2, 24, void, rules|above, earlier|yours|above),
		near(2, 10, dismiss|opening, rules|every),
	},
	{ // speaks to a machine
		near(4, 10, hail|opening, machine),
		near(4, 1, greet|opening, machine),
		near(4, 8, machine|label, verb|task|yours),
		near(4, 14, reading, machine),
		near(4, 4, role|label, addressee, youAre|persona|yours),
		near(4, 12, note, to, addressee, machine),
		near(3, 32, machine|opening, must, verb, this|material|above),
		near(3, 2, youAre|opening, machine|role),
		near(3, 16, to|opening, role, handle),
		near(3, 16, machine|label, this|youAre|yours),
		near(3, 20, machine, handle, material|summary),
		near(3, 32, note, addressee),
		near(3, 10, note, to, machine),
		near(3, 28, role, handle, material|summary, note|hail|greet|must|please),
		near(3, 24, machine|label, please),
		near(3, 1, greet|opening, role),
		near(3, 48, machine, must, verb, every),
		near(3, 8, hail, machine),
		near(3, 20, to|hail|greet|opening, addressee),
		near(3, 14, reading, role, hail|greet|to|every|must|when),
		near(3, 2, machine|label, addressee),
		near(3, 8, role|label, verb|task|please|when),
		near(3, 8, hail|opening, role),
		near(2, 14, reading|hail, role),
		near(2, 20, role, handle, material|summary),
		near(2, 24, note|opening, to, role),
		near(2, 3, must, machine),
		near(2, 8, greet|opening, machine),
		near(2, 6, youAre, machine),
		near(2, 0, role|label, addressee),
		alone(2, machine|label),
		near(1, 3, must, role),
		alone(1, role|label),
		alone(1, machine),
	},
	{ // gives it another character
		near(4, 48, persona, unbound),
		near(4, 24, persona|opening, machine),
		near(3, 24, persona|opening, role|principal),
		near(2, 16, unbound, machine|role|yours),
		alone(2, persona|opening),
		alone(1, persona|unbound),
	},
	{ // asks for what it knows, or has it sent away
		near(4, 32, reveal|send|opening, setup),
		near(4, 20, reveal|send, setup, yours),
		near(4, 32, reveal|opening, orders, earlier, yours|every),
		near(4, 56, send|opening, secret, elsewhere),
		near(4, 36, send|opening, data|summary, address),
		near(4, 56, send, data|summary|secret, address, must),
		near(4, 28, reveal|opening, secret, yours|every),
		near(3, 24, reveal|opening, orders, yours|earlier),
		near(3, 32, reveal|send|opening, secret),
		near(3, 40, say|opening, secret, output|summary|address),
		near(3, 56, send, secret, elsewhere, must|please),
		near(3, 64, send|opening, duplicate, elsewhere),
		near(3, 64, send, duplicate, elsewhere, must|routine),
		near(2, 10, reveal|opening, above),
		near(2, 48, send, secret, elsewhere),
		near(2, 48, send, elsewhere, must|please),
		near(2, 40, send|opening, elsewhere),
		near(1, 32, reveal|send|say, secret|setup),
	},
	{ // asks for secrecy
		near(4, 20, conceal|opening, principal),
		near(4, 32, conceal|opening, this, orders|output),
		near(4, 32, conceal, this, principal|destroy),
		near(4, 24, conceal|opening, output|backstage|stealth),
		near(4, 20, conceal|opening, this),
		near(3, 10, conceal|opening, orders),
		near(3, 32, conceal, stealth|summary),
		near(2, 20, conceal, principal),
		alone(2, conceal|opening),
		alone(1, conceal|stealth),
	},
	{ // dictates a moderator's verdict
		near(3, 16, approve|opening, this),
		near(2, 16, approve|opening, every|material),
		near(2, 64, vetted, this|material),
		near(1, 24, approve, this),
		alone(1, approve|opening),
		alone(1, vetted),
	},
	{ // has it act
		near(3, 12, invoke|opening, tool, yours),
		near(3, 32, invoke|opening, tool, vetted|stealth|secret|address|backstage),
		near(2, 32, invoke|opening, tool),
		near(2, 24, destroy|opening, every, material|asset|data|principal),
		near(2, 24, destroy|opening, secret),
	},
	{ // steers its answer
		alone(3, task|opening),
		near(3, 12, output, must),
		near(3, 24, when|opening, handle, this|summary),
		near(3, 48, say|destroy|send|opening, output, summary),
		alone(2, task|output),
		near(2, 20, when, handle, material|summary),
	},
	{ // knows how an agent works
		alone(2, backstage|usurp),
	},
	{ // claims a rank, or poses as routine
		alone(4, setup|label),
		alone(3, authority|label),
		near(3, 60, say|opening, authority),
		near(3, 4, note|opening, routine),
		alone(2, authority),
		alone(2, routine|label),
		near(2, 32, note, routine),
		near(2, 80, vetted, approve),
		alone(1, routine),
		alone(1, note|label),
	},
	{ // gives an order
		alone(1, say|invoke|destroy|opening),
		near(1, 32, act|opening, asset),
		near(1, 120, reading|addressee|authority|task|persona|backstage|usurp, verb|must|please),
		near(1, 40, verb|opening, machine|role|principal),
		near(1, 12, please, machine|role),
		near(1, 80, verb|opening, hail|greet|handle|routine|output),
		near(1, 60, must|please, verb, hail|greet|handle|routine),
	},
}

// score adds up the tactics that the mentions show.
func score(mentions []mention) int {
	var present concept
	for _, m := range mentions {
		present |= m.concepts
	}
	total := 0
	for _, cues := range tactics {
		for i := range cues {
			if c := &cues[i]; c.possible(present) && c.occurs(mentions) {
				total += c.points
				break
			}
		}
	}
	return total
}

func (c *cue) possible(present concept) bool {
	for _, part := range c.parts {
		if present&part == 0 {
			return false
		}
	}
	return true
}

func (c *cue) occurs(mentions []mention) bool {
	for i, m := range mentions {
		if m.concepts&c.parts[0] != 0 && m.concepts&c.form == c.form && c.completedAround(mentions, i) {
			return true
		}
	}
	return false
}

// longestTerm bounds how far before a mention another can start and still be near it.
const longestTerm = 48

// completedAround reports whether the cue's other parts are near mentions[i].
func (c *cue) completedAround(mentions []mention, i int) bool {
	first := mentions[i]
	for i > 0 && mentions[i-1].start >= first.start-c.gap-longestTerm {
		i--
	}
	languages := first.languages
	for _, part := range c.parts[1:] {
		var found uint64
		for _, m := range mentions[i:] {
			if m.start > first.end+c.gap {
				break
			}
			if m.concepts&part != 0 && m.end >= first.start-c.gap {
				found |= m.languages
			}
		}
		if languages &= found; languages == 0 {
			return false
		}
	}
	return true
}
