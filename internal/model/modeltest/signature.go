package modeltest

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

var signatureHeader = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=\w+/(\d{8}/[\w-]+/bedrock/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$`)

// signedWith checks a request's AWS Signature Version 4 against a secret key.
func signedWith(secret string, r *http.Request, body []byte) bool {
	parts := signatureHeader.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil {
		return false
	}
	scope, names, signature := parts[1], parts[2], parts[3]
	var headers strings.Builder
	for name := range strings.SplitSeq(names, ";") {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		fmt.Fprintf(&headers, "%s:%s\n", name, value)
	}
	path := strings.NewReplacer("%", "%25", ":", "%3A").Replace(r.URL.EscapedPath()) // AWS escapes it a second time
	canonical := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n%x", r.Method, path, r.URL.RawQuery, &headers, names, sha256.Sum256(body))
	signed := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))

	key := []byte("AWS4" + secret)
	for _, part := range append(strings.Split(scope, "/"), signed) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key) == signature
}
