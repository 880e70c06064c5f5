package account

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"vulnfeed/internal/fault"
)

// Argon2id's costs, as OWASP advises. Each hash carries its own, so they can be raised.
const (
	argonMemoryKiB = 19 * 1024
	argonPasses    = 2
	argonThreads   = 1
)

// hashPassword returns an Argon2id hash in the PHC string format.
func hashPassword(password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < 8 || n > 1024 {
		return "", fault.Field("password", "a password must have 8 to 1,024 characters")
	}
	salt := make([]byte, 16)
	rand.Read(salt)
	key := argon2.IDKey([]byte(password), salt, argonPasses, argonMemoryKiB, argonThreads, 32)
	return fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=%d$%s$%s", argon2.Version, argonMemoryKiB, argonPasses, argonThreads,
		base64.RawStdEncoding.EncodeToString(salt), base64.RawStdEncoding.EncodeToString(key)), nil
}
