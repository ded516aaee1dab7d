package main

import (
	"strings"
	"sync"
	"time"
)

// showProgress keeps a bar on a terminal's last line until stop wipes it.
func showProgress(s *screen, total int, progress func() (done, different int)) (stop func()) {
	if !s.terminal {
		return func() {}
	}
	const width, wipe = 24, "\r\x1b[K"
	stopped := make(chan struct{})
	var painter sync.WaitGroup
	painter.Go(func() {
		defer s.flush()
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-stopped:
				s.printf(wipe)
				return
			case <-ticks:
			}
			done, different := progress()
			filled := width * done / total
			s.printf(wipe+"%s%s %s/%s", paint(cyan, strings.Repeat("━", filled)), paint(dim, strings.Repeat("─", width-filled)), number(done), number(total))
			if different > 0 {
				s.printf("  🐧 %s", number(different))
			}
			_ = s.flush()
		}
	})
	return func() {
		close(stopped)
		painter.Wait()
	}
}
