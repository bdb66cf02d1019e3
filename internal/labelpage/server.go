package labelpage

import (
	"crypto/subtle"
	"embed"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/report"
)

//go:embed page
var files embed.FS

// maxRequest leaves room for a long reason, and keeps every entry under the labels file's limit for a line.
const maxRequest = 128 << 10

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// handler serves everything under /TOKEN/.
func (s *sitting) handler(token string, finish func()) http.Handler {
	mux := http.NewServeMux()
	for name, kind := range map[string]string{"{$}": "text/html", "page.css": "text/css", "page.js": "text/javascript", "dom.js": "text/javascript", "setup.js": "text/javascript", "keys.js": "text/javascript"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", kind+"; charset=utf-8") // Windows may know .js as plain text
			http.ServeFileFS(w, r, files, "page/"+strings.Replace(name, "{$}", "page.html", 1))
		})
	}
	mux.HandleFunc("GET /theme.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, report.Theme) // only a closed tab fails it
	})
	mux.Handle("POST /overview", endpoint(s, s.overview))
	mux.Handle("POST /define", endpoint(s, s.define))
	mux.Handle("POST /show", endpoint(s, s.show))
	mux.Handle("POST /answer", endpoint(s, s.answer))
	mux.Handle("POST /skip", endpoint(s, s.skip))
	mux.Handle("POST /undo", endpoint(s, s.undo))
	mux.Handle("POST /finish", endpoint(s, func(none struct{}) (struct{}, error) {
		finish()
		return none, nil
	}))
	return guard(token, http.NewCrossOriginProtection().Handler(http.StripPrefix("/"+token, mux)))
}

// guard lets a request through only with the token, and only under a name of this machine.
// Another site could reach the port under a name of its own that it points at loopback.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		host, _, _ := net.SplitHostPort(r.Host)
		given, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case host != "127.0.0.1" && host != "localhost", subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			http.Error(w, "Open the whole address that judgefit label printed. It changes each time that the command starts.", http.StatusForbidden)
		case !hasSlash:
			http.Redirect(w, r, "/"+token+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// endpoint serves one step as JSON, under the sitting's lock.
func endpoint[Request, Reply any](s *sitting, step func(Request) (Reply, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var body []byte
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&request)
		if err == nil {
			body, err = locked(s, step, request)
		}
		if err != nil {
			_, hint := problem.Of(err)
			http.Error(w, strings.TrimSpace(phrase.Sentence(err.Error())+" "+phrase.Sentence(hint)), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // only a closed tab fails it
	})
}

func locked[Request, Reply any](s *sitting, step func(Request) (Reply, error), request Request) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply, err := step(request)
	if err != nil {
		return nil, err
	}
	return json.Marshal(reply)
}
