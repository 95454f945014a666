package endpoint_test

import (
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/endpoint"
)

const token = "0123456789abcdef"

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func file(t *testing.T, text string) string {
	return write(t, filepath.Join(t.TempDir(), "file"), text)
}

func wantBadInput(t *testing.T, err error, part string) {
	t.Helper()
	if !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v; want bad input with %q", err, part)
	}
}

func TestIsLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost": true, "127.0.0.1": true, "127.8.9.1": true, "::1": true, "::ffff:127.0.0.1": true,
		"": false, "0.0.0.0": false, "::": false, "192.0.2.1": false, "localhost.example": false, "127.0.0.1.example": false,
	} {
		if endpoint.IsLoopback(host) != want {
			t.Errorf("IsLoopback(%q) is %v", host, !want)
		}
	}
}

func TestParse(t *testing.T) {
	for server, want := range map[string]string{
		"127.0.0.1:7465": "http://127.0.0.1:7465", "[::1]:7465": "http://[::1]:7465", "http://localhost:1/": "http://localhost:1",
		"a.example:7465": "https://a.example:7465", "https://a.example/phost/": "https://a.example/phost", "HTTPS://a.example": "https://a.example",
	} {
		e, err := endpoint.Parse(server, "")
		if err != nil || e.URL.String() != want || (e.TLS != nil) != strings.HasPrefix(want, "https") {
			t.Errorf("%q gave %v, %v; want %s", server, e, err, want)
		}
	}
	for _, server := range []string{"", "7465", ":7465", "a.example", "ftp://a.example", "https://", "https://a.example?q", "https://a.example#f", "localhost:x", "localhost:99999"} {
		_, err := endpoint.Parse(server, "")
		wantBadInput(t, err, "give a URL")
	}
	_, err := endpoint.Parse("http://a.example", "")
	wantBadInput(t, err, "in the clear")
	_, err = endpoint.Parse("https://a.example", file(t, "not PEM"))
	wantBadInput(t, err, "no certificate")
	_, err = endpoint.Parse("https://a.example", filepath.Join(t.TempDir(), "missing"))
	wantBadInput(t, err, "cannot read")
}

func TestATokenInTheURLIsNotRepeated(t *testing.T) {
	_, err := endpoint.Parse("https://me:"+token+"@a.example", "")
	if wantBadInput(t, err, "token file"); err != nil && strings.Contains(err.Error(), token) {
		t.Errorf("the error repeats the token: %v", err)
	}
}

func TestReadToken(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(token+"\r\n", ""), "\x00") + "\x00"
	for _, text := range []string{token, " " + token + "\r\n", "\ufeff" + token + "\n", utf16} {
		if got, err := endpoint.ReadToken(file(t, text)); got != token {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "short", "Bearer " + token, token + "\n" + token, strings.Repeat("a", 513)} {
		_, err := endpoint.ReadToken(file(t, text))
		wantBadInput(t, err, "holds no token")
	}
	_, err := endpoint.ReadToken(t.TempDir())
	wantBadInput(t, err, "cannot read")
}

func TestClient(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.URL.Path+" "+r.Header.Get("Authorization"))
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	connect := func(caFile, tokenFile string) func() (string, error) {
		e, err := endpoint.Parse(server.URL, caFile)
		if err != nil {
			t.Fatal(err)
		}
		client := e.Client(tokenFile)
		t.Cleanup(client.CloseIdleConnections)
		return func() (string, error) {
			response, err := client.Get(e.URL.String() + "/asked")
			if err != nil {
				return "", err
			}
			return response.Header.Get("Seen"), response.Body.Close()
		}
	}
	tokenFile := file(t, token)
	if _, err := connect("", tokenFile)(); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown certificate gave %v", err)
	}
	get := connect(file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))), tokenFile)
	for _, current := range []string{token, token + "new"} {
		write(t, tokenFile, current)
		if seen, err := get(); seen != "/asked Bearer "+current {
			t.Errorf("the server saw %q, %v", seen, err)
		}
	}
	write(t, tokenFile, "")
	_, err := get()
	wantBadInput(t, err, "holds no token")
}
