package proc

import (
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// watchdogScript reads lists of process groups, one a line, and kills the last
// list when its input ends. That happens when this program exits for any
// reason, SIGKILL included, which no handler of ours could see.
const watchdogScript = `while read -r line; do live=$line; done; for g in $live; do kill -s KILL -- "-$g"; done`

// groups are the process groups of the children that have not been waited for.
var groups = groupSet{live: map[int]bool{}}

type groupSet struct {
	mu   sync.Mutex
	live map[int]bool
}

var watchdog = sync.OnceValue(func() io.Writer {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.SysProcAttr, cmd.Dir, cmd.Env = ownGroup(), "/", []string{}
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return io.Discard // children still end on a time-out or an interrupt
	}
	return input
})

func (s *groupSet) add(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[id] = true
	s.publish()
}

func (s *groupSet) remove(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.live, id)
	s.publish()
}

// kill leaves a removed group alone, since its number may be another's by now.
func (s *groupSet) kill(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live[id] {
		_ = syscall.Kill(-id, syscall.SIGKILL) // fails only if the group is gone
	}
}

func (s *groupSet) publish() {
	var line []byte
	for id := range s.live {
		line = append(strconv.AppendInt(line, int64(id), 10), ' ')
	}
	_, _ = watchdog().Write(append(line, '\n')) // a lost watchdog is no reason to stop working
}
