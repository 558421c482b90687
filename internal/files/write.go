package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// The modes of new files, before the umask.
const (
	everyone  fs.FileMode = 0o666
	ownerOnly fs.FileMode = 0o600
)

// Write replaces the file at path with data. A reader, or a crash, sees the old content or the new.
func Write(path string, data []byte) error {
	if isStream(path) {
		return os.WriteFile(path, data, everyone)
	}
	return replace(path, bytes.NewReader(data), path)
}

// WritePrivate is Write for a file that only its owner may ever read, whatever the mode of the one that it replaces.
func WritePrivate(path string, content io.Reader) error {
	if err := CheckPrivate(path); err != nil {
		return err
	}

	temporary, err := createBeside(path, ownerOnly)
	if err != nil {
		return err
	}
	return moveIntoPlace(temporary, content, path)
}

// CheckPrivate is CheckWritable for WritePrivate.
func CheckPrivate(path string) error {
	if isStream(path) {
		return fmt.Errorf("%s is a pipe or a device, which cannot be kept private; name a file", path)
	}
	return CheckWritable(path)
}

// Copy is Write with the content and the mode of another file.
func Copy(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return describe("read", from, err)
	}
	defer source.Close()

	return replace(to, source, from)
}

// replace gives the new file the mode of the file at model, if there is one.
func replace(path string, content io.Reader, model string) error {
	temporary, err := createBeside(path, everyone)
	if err != nil {
		return err
	}

	if old, err := os.Stat(model); err == nil {
		_ = temporary.Chmod(old.Mode().Perm()) // Not every file system has modes.
	}
	return moveIntoPlace(temporary, content, path)
}

// moveIntoPlace fills a temporary file and renames it, or else removes it.
func moveIntoPlace(temporary *os.File, content io.Reader, path string) error {
	defer os.Remove(temporary.Name())

	_, err := io.Copy(temporary, content)
	err = errors.Join(err, temporary.Sync(), temporary.Close())
	if err != nil {
		return describe("write", path, err)
	}

	if err := os.Rename(temporary.Name(), target(path)); err != nil {
		return describe("write", path, err)
	}
	return nil
}

// CheckWritable finds out before a run whether Write will work after it, and leaves nothing behind.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	if isStream(path) {
		return nil
	}

	probe, err := createBeside(path, everyone)
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// isStream reports whether path is a pipe or a device, which a rename would destroy.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// createBeside makes a temporary file in the folder of path. The caller and the umask decide its mode, whereas
// os.CreateTemp would leave a new result readable by its owner alone.
func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	folder, _ := filepath.Split(target(path))
	name := folder + ".kperf-" + rand.Text()[:10]
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, describe("write", path, err)
	}
	return file, nil
}

// FreeStem returns stem, or else stem-2, stem-3 and so on: the first for which no file has any of
// the extensions.
func FreeStem(stem string, extensions ...string) string {
	candidate := stem
	for n := 2; ; n++ {
		taken := slices.ContainsFunc(extensions, func(extension string) bool {
			_, err := os.Lstat(candidate + extension)
			return err == nil || errors.Is(err, fs.ErrExist)
		})
		if !taken {
			return candidate
		}
		candidate = fmt.Sprintf("%s-%d", stem, n)
	}
}
