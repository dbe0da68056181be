package console

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/web"
)

const (
	// answerLife is how long a repeat gets the first answer. After that it is only told so.
	answerLife = time.Hour
	// formLife outlasts the session that a form is bound to, so no form is forgotten while it can be sent.
	formLife = account.SessionLifetime

	// A running action beats, and one that has been silent for that long is taken for interrupted.
	beatInterval = time.Second
	silence      = 5 * beatInterval
	pollInterval = 20 * time.Millisecond

	// guestClaims is how many forms that anyone can send are noted before they run, in a minute.
	guestClaims = 60
)

// Forms remembers which forms were sent, for all replicas.
type Forms struct {
	db     *db.DB
	now    func() time.Time
	guests *web.Limiter

	mu      sync.Mutex
	running map[string]int // in this process, by id
}

// NewForms returns the memory of a database. A form's answer is remembered if it is a
// redirect. A page is taken for a preview or a refusal, unless its Route.ShowsSecret.
func NewForms(d *db.DB, now func() time.Time) *Forms {
	return &Forms{db: d, now: now, guests: web.NewLimiter(guestClaims, time.Minute), running: map[string]int{}}
}

type formState string

const (
	formUnknown formState = ""
	formRunning formState = "running"
	formDone    formState = "done"
	formFailed  formState = "failed" // on the server, so it may or may not have taken effect
)

// sentForm is a row of sent_forms.
type sentForm struct {
	State  formState
	Sent   db.Time
	Beats  int64
	Answer []byte
}

func (f *Forms) exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = f.db.Write(ctx, func(tx *db.Tx) error {
		changed, err = tx.Exec(ctx, query, args...)
		return err
	})
	return changed, err
}

const insertForm = `INSERT INTO sent_forms (id, sent, state, beats, answer) VALUES ($1, $2, $3, 0, $4) ON CONFLICT (id) `

// claim notes that a form is running. Of all who try, one gets true.
func (f *Forms) claim(ctx context.Context, id []byte) (bool, error) {
	added, err := f.exec(ctx, insertForm+`DO NOTHING`, id, db.At(f.now()), string(formRunning), []byte{})
	return added > 0, err
}

// beat shows that a claimed form is still running, until stop is called.
func (f *Forms) beat(ctx context.Context, id []byte) (stop func()) {
	f.countRunning(id, +1)
	running, cancel := context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-running.Done():
				return
			case <-time.After(beatInterval):
				_, _ = f.exec(ctx, `UPDATE sent_forms SET beats = beats + 1 WHERE id = $1`, id) // the next one may get through
			}
		}
	}()
	return func() {
		cancel()
		f.countRunning(id, -1)
	}
}

func (f *Forms) countRunning(id []byte, change int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.running[string(id)] += change; f.running[string(id)] == 0 {
		delete(f.running, string(id))
	}
}

// runsHere reports whether this process is running a form. That is surer than its
// beats, which on SQLite wait for the one writer as long as any other write holds it.
func (f *Forms) runsHere(id []byte) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.running[string(id)] > 0
}

// finish notes how a form ended, whether or not it was claimed.
func (f *Forms) finish(ctx context.Context, id []byte, state formState, sealed []byte) error {
	_, err := f.exec(ctx, insertForm+`DO UPDATE SET state = $3, answer = $4`, id, db.At(f.now()), string(state), sealed)
	return err
}

// release forgets a claimed form that changed nothing.
func (f *Forms) release(ctx context.Context, id []byte) error {
	_, err := f.exec(ctx, `DELETE FROM sent_forms WHERE id = $1 AND state = $2`, id, string(formRunning))
	return err
}

// await returns what is known of a form once it has stopped running. If its state
// is still formRunning, the action has fallen silent, as after a crash.
func (f *Forms) await(ctx context.Context, id []byte) (sentForm, error) {
	for beats, heard := int64(0), time.Now(); ; time.Sleep(pollInterval) {
		alive := f.runsHere(id)
		var form sentForm
		err := f.db.Get(ctx, &form, `SELECT state, sent, beats, answer FROM sent_forms WHERE id = $1`, id)
		if errors.Is(err, sql.ErrNoRows) {
			return sentForm{}, nil
		}
		if err != nil {
			return sentForm{}, err
		}
		if alive || form.Beats != beats {
			beats, heard = form.Beats, time.Now()
		}
		if f.now().Sub(form.Sent.Time()) >= answerLife {
			form.Answer = nil
		}
		if form.State != formRunning || time.Since(heard) > silence {
			return form, nil
		}
	}
}

// SweepForms drops the answers and the forms that have expired.
func (f *Forms) SweepForms(ctx context.Context) error {
	if _, err := f.exec(ctx, `DELETE FROM sent_forms WHERE sent <= $1`, db.At(f.now().Add(-formLife))); err != nil {
		return err
	}
	_, err := f.exec(ctx, `UPDATE sent_forms SET answer = $1 WHERE sent <= $2 AND answer <> $1`, []byte{}, db.At(f.now().Add(-answerLife)))
	return err
}
