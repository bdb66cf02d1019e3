package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"os"
	"sync"
)

// Log is an append-only file of keyed values, one JSON line each. The last value put
// under a key is the one that counts. It is safe for concurrent use.
//
// Only a hash of each key is kept in memory. Get checks the key on disk, so should two
// keys ever share a hash, the earlier reads as missing and never as the other's value.
type Log struct {
	file *os.File
	seed maphash.Seed

	mu    sync.RWMutex
	index map[uint64]span
	end   int64 // of the last whole line
}

// span packs a line's offset and length into one word, which halves the index.
type span uint64

const (
	lengthBits = 24
	maxLine    = 1<<lengthBits - 1
)

func newSpan(offset int64, length int) span { return span(offset)<<lengthBits | span(length) }
func (s span) offset() int64                { return int64(s >> lengthBits) }
func (s span) length() int                  { return int(s & maxLine) }

type logLine[V any] struct {
	Key   string `json:"key"`
	Value V      `json:"value"`
}

// OpenLog opens or creates the named log. A line that was torn by a kill or a full disk,
// or damaged since, reads as if it had never been put.
func (s *Store) OpenLog(name string) (*Log, error) {
	if err := s.makeParent(name); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(s.Path(name), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, unwritable(s.Path(name), err)
	}
	l := &Log{file: file, seed: maphash.MakeSeed(), index: map[uint64]span{}}
	l.end, err = l.scan(math.MaxInt64, func(key string, _ json.RawMessage, at span) error {
		l.index[l.hash(key)] = at
		return nil
	})
	if err == nil {
		err = file.Truncate(l.end)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return l, nil
}

// Get decodes the value of key into v, and reports whether there is one.
func (l *Log) Get(key string, v any) (bool, error) {
	at, ok := l.find(key)
	if !ok {
		return false, nil
	}
	data := make([]byte, at.length())
	if _, err := l.file.ReadAt(data, at.offset()); err != nil {
		return false, err
	}
	found, value, ok := splitLine(data)
	if !ok || found != key {
		return false, nil
	}
	if err := json.Unmarshal(value, v); err != nil {
		return false, damaged(l.file.Name(), err)
	}
	return true, nil
}

// Put appends v under key. Once it returns, the value outlives a kill of the process.
func (l *Log) Put(key string, v any) error {
	var line bytes.Buffer
	if err := newEncoder(&line).Encode(logLine[any]{key, v}); err != nil {
		return err
	}
	if line.Len() > maxLine {
		return fmt.Errorf("an entry of %d bytes is too large for %s, which takes up to 16 MB", line.Len(), l.file.Name())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// A partial write has no newline and does not move the end, so the next Put covers it.
	if _, err := l.file.WriteAt(line.Bytes(), l.end); err != nil {
		return unwritable(l.file.Name(), err)
	}
	l.index[l.hash(key)] = newSpan(l.end, line.Len())
	l.end += int64(line.Len())
	return nil
}

// Each visits every key with its current value, oldest first, until visit fails.
// The value is valid only during the call.
func (l *Log) Each(visit func(key string, value json.RawMessage) error) error {
	l.mu.RLock()
	end := l.end
	l.mu.RUnlock()
	_, err := l.scan(end, func(key string, value json.RawMessage, at span) error {
		if current, _ := l.find(key); current != at {
			return nil
		}
		return visit(key, value)
	})
	return err
}

// Close syncs the log to disk and closes it.
func (l *Log) Close() error {
	return errors.Join(l.file.Sync(), l.file.Close())
}

func (l *Log) hash(key string) uint64 { return maphash.String(l.seed, key) }

func (l *Log) find(key string) (span, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	at, ok := l.index[l.hash(key)]
	return at, ok
}

// scan visits the sound lines before limit, and returns where the last whole line ends.
func (l *Log) scan(limit int64, visit func(string, json.RawMessage, span) error) (int64, error) {
	r := bufio.NewReaderSize(io.NewSectionReader(l.file, 0, limit), 256<<10)
	var offset int64
	for {
		line, err := r.ReadBytes('\n')
		if err == io.EOF {
			return offset, nil
		}
		if err != nil {
			return 0, err
		}
		if key, value, ok := splitLine(line); ok && len(line) <= maxLine {
			if err := visit(key, value, newSpan(offset, len(line))); err != nil {
				return 0, err
			}
		}
		offset += int64(len(line))
	}
}

func splitLine(data []byte) (key string, value json.RawMessage, ok bool) {
	var line logLine[json.RawMessage]
	err := json.Unmarshal(data, &line)
	return line.Key, line.Value, err == nil && line.Value != nil
}
