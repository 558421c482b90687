//go:build unix

package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	return info.Mode()
}

func TestANewFileFollowsTheUmask(t *testing.T) {
	previous := unix.Umask(0o027)
	defer unix.Umask(previous)

	path := filepath.Join(t.TempDir(), "result.json")
	must(t, Write(path, nil))

	if got, want := modeOf(t, path), fs.FileMode(0o640); got != want {
		t.Errorf("got mode %v, want %v", got, want)
	}
}

func TestAReplacedFileKeepsItsMode(t *testing.T) {
	const want fs.FileMode = 0o660
	path := filepath.Join(t.TempDir(), "result.json")
	must(t, os.WriteFile(path, nil, want))
	must(t, os.Chmod(path, want))

	must(t, Write(path, []byte("new")))

	if got := modeOf(t, path); got != want {
		t.Errorf("got mode %v, want %v", got, want)
	}
}

func TestWriteFollowsASymlink(t *testing.T) {
	target := filepath.Join(t.TempDir(), "result.json")
	link := filepath.Join(t.TempDir(), "latest.json")
	must(t, os.WriteFile(target, []byte("old"), 0o666))
	must(t, os.Symlink(target, link))

	must(t, Write(link, []byte("new")))

	got, err := os.ReadFile(target)
	must(t, err)
	if string(got) != "new" {
		t.Errorf("the link's target: got %q, want %q", got, "new")
	}
}

func TestWriteDoesNotReplaceAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, unix.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	must(t, err)
	defer pipe.Close()

	must(t, Write(path, []byte("new")))

	got, err := io.ReadAll(pipe)
	must(t, err)
	if string(got) != "new" {
		t.Errorf("from the pipe: got %q, want %q", got, "new")
	}
}

// modeWatcher notes the modes of a folder's temporary files when the first byte is asked for.
type modeWatcher struct {
	folder string
	modes  []os.FileMode
}

func (w *modeWatcher) Read([]byte) (int, error) {
	paths, _ := filepath.Glob(filepath.Join(w.folder, ".kperf-*"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			w.modes = append(w.modes, info.Mode())
		}
	}
	return 0, io.EOF
}

func TestAPrivateFileIsNeverReadableByOthers(t *testing.T) {
	watcher := &modeWatcher{folder: t.TempDir()}
	path := filepath.Join(watcher.folder, "capture")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Chmod(path, 0o666), WritePrivate(path, watcher)); err != nil {
		t.Fatal(err)
	}

	info, err := os.Stat(path)
	if err != nil || info.Mode() != 0o600 || info.Size() != 0 || !slices.Equal(watcher.modes, []os.FileMode{0o600}) {
		t.Errorf("got %v (%v), and %v while it was written, want a new file with the mode 0600 throughout", info, err, watcher.modes)
	}
}
