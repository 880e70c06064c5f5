// Package secret encrypts the secrets that vulnfeed must be able to read back.
package secret

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"vulnfeed/internal/store"
)

// Key is the installation's key.
type Key struct{ aead cipher.AEAD }

const keySize = 32

// Load reads the key at path, and makes one for a database that has none yet.
// It refuses a key other than the one that the database was first used with.
func Load(ctx context.Context, db *store.DB, path string) (*Key, error) {
	unlock, err := db.Lock(ctx, "key")
	if err != nil {
		return nil, err
	}
	defer unlock()
	var known string
	err = db.One(ctx, "SELECT value FROM settings WHERE name = 'key_fingerprint'").Scan(&known)
	if err != nil && !errors.Is(err, store.ErrNoRows) {
		return nil, fmt.Errorf("read the key's fingerprint: %w", err)
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && known == "" {
		text, err = create(path)
	}
	if err != nil {
		return nil, fmt.Errorf("this database needs its key file (see --key-file): %w", err)
	}
	raw, err := hex.DecodeString(strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF")))
	if err != nil || len(raw) != keySize {
		return nil, fmt.Errorf("%s is not a key: it must hold %d hexadecimal digits", path, 2*keySize)
	}
	fingerprint := fmt.Sprintf("%x", sha256.Sum256(append([]byte("vulnfeed key fingerprint "), raw...)))
	if known == "" {
		if _, err := db.Exec(ctx, "INSERT INTO settings (name, value) VALUES ('key_fingerprint', $1)", fingerprint); err != nil {
			return nil, fmt.Errorf("save the key's fingerprint: %w", err)
		}
	} else if known != fingerprint {
		return nil, fmt.Errorf("%s is not the key of this database: point --key-file at the key that it was first served with", path)
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{aead}, err
}

// create writes a new key. It is whole and on disk before it gets its name.
func create(path string) ([]byte, error) {
	raw := make([]byte, keySize)
	rand.Read(raw)
	text := fmt.Appendf(nil, "%x\n", raw)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return nil, err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(file.Name()))
	}
	return text, os.Rename(file.Name(), path)
}

// Seal encrypts a secret.
func (k *Key) Seal(plain string) []byte { return k.aead.Seal(nil, nil, []byte(plain), nil) }

// Open decrypts what Seal returned.
func (k *Key) Open(sealed []byte) (string, error) {
	plain, err := k.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return "", fmt.Errorf("decrypt a stored secret: %w", err)
	}
	return string(plain), nil
}
