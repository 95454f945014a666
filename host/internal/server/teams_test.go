package server

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/phost-project/phost/abi/admin"
	"github.com/phost-project/phost/host/internal/core"
	"github.com/phost-project/phost/host/internal/core/team"
)

const enginePath = "/phost.engine.v1.EngineService/"

// serveTeams has the teams "own" and "rival".
func serveTeams(t *testing.T, c Config) *served {
	c.Mode, c.MaxLatency, c.MinParallelism, c.MaxParallelism = "act", "1s", 2, 8
	c.Jobs = []core.JobEntry{{Name: "rival/*"}, {Name: "own/*"}}
	c.Teams = []TeamEntry{{Name: "own", Namespaces: []string{"own"}, Jobs: []string{"legacy"}}, {Name: "rival", Namespaces: []string{"rival"}, Jobs: []string{"legacy#*"}}}
	return serve(t, c, "admin", "own.engine", "own.viewer", "own.admin", "rival.admin")
}

// run attaches a job that uses every hook and the one GPU, and whose policy has a fault.
func (s *served) run(name string) (id string) {
	r := &restartable{server: s.server, t: s.t, seconds: 1, rate: 100, tasks: 2}
	r.job = r.attach(name)
	r.tick()
	for r.batch = 1; r.batch <= 3; r.batch++ {
		for _, hook := range hookNames {
			r.features = map[string]float64{"fail": float64(r.batch - 1)}
			r.report(hook)
			r.decide(hook)
		}
	}
	r.tick()
	return r.job
}

func (s *served) attach(name string) {
	s.want("admin", enginePath+"Attach", fmt.Sprintf(`{"name": %q}`, name), 200, "")
}

// firstDecision returns the query for the oldest decision that another query lists.
func (s *served) firstDecision(query string) string {
	var listed struct {
		Answer struct {
			Items []struct {
				ID string `json:"decision_id"`
			}
		}
	}
	must(0, json.Unmarshal([]byte(s.want("admin", "/live/decisions?show=all&"+query, "", 200, "")), &listed))
	return "?id=" + listed.Answer.Items[len(listed.Answer.Items)-1].ID
}

func forJob(name string, more ...string) string {
	return "{" + strings.Join(append(more, fmt.Sprintf(`"job": %q`, name)), ", ") + "}"
}

func TestNoRouteShowsATeamAnothersNames(t *testing.T) {
	var c Config
	c.Flink.URLs = []string{"http://127.0.0.1:1/rival"} // which is never polled
	s := serveTeams(t, c)
	mine, theirs := s.run("own/orders"), s.run("rival/orders")
	s.run("legacy")
	s.run("legacy#3") // the rival's, though it is named as that attachment is
	for _, job := range []string{"own/orders", "rival/orders"} {
		s.want("admin", adminPath+"SwapPolicy", forJob(job, `"name": "other"`), 200, "")
		s.want("admin", adminPath+"SetLimits", forJob(job, `"max_latency": "900ms"`), 200, "")
		s.want(strings.Replace(job, "/orders", ".admin", 1), adminPath+"Pause", forJob(job), 200, "")
		s.want("admin", adminPath+"ResetModel", forJob(job), 200, "")
	}
	s.want("rival.admin", adminPath+"Pause", "{}", 200, "")
	s.want("admin", adminPath+"SwapPolicy", forJob("orders", `"name": "other"`), 404, "rival")
	s.refuse(fmt.Errorf("job %q is bad", "rival/*"))
	s.Recorder().Flush()
	before := s.status(&team.Team{Patterns: []string{"rival/*"}})

	// A request is a query if it starts with "?", and else a body. One role may make it, beside the team's admin.
	type request struct {
		text   string
		status int
		shows  string
	}
	type rule struct {
		role     string
		requests []request
	}
	changes := func(more ...string) rule {
		return rule{"admin", []request{
			{forJob("legacy", more...), 200, "legacy#3"}, {forJob("rival/orders", more...), 403, "has no job"}, {forJob("rival/none", more...), 403, "has no job"},
			{forJob("orders", more...), 403, "own/*"},
		}}
	}
	with := func(r rule, more ...request) rule { return rule{r.role, append(r.requests, more...)} }
	byID := func(more ...string) rule {
		return rule{"engine", []request{{forJob(mine, more...), 200, ""}, {forJob(theirs, more...), 404, "no such job"}}}
	}
	open := rule{"", []request{{"?", 200, ""}}}
	streaming := rule{"", nil} // these describe only the API, and a plain request cannot call them
	rules := map[string]rule{
		enginePath + "Attach": {"engine", []request{{`{"name": "own/new"}`, 200, "job"}, {`{"name": "rival/orders"}`, 403, "has no job"}, {`{}`, 403, "own/*"}}},
		enginePath + "Decide": byID(`"scale": {}`),
		enginePath + "Report": byID(`"scale": {"operators": [{"name": "scan", "parallelism": 2}]}`),
		enginePath + "Detach": {"engine", []request{{forJob(theirs), 404, "no such job"}}},

		adminPath + "Status":     {"viewer", []request{{"{}", 200, "other was swapped in for own/orders"}, {"{}", 200, "GPU-1"}}},
		adminPath + "SwapPolicy": with(changes(`"name": "other"`), request{`{"name": "other"}`, 403, "must name"}, request{forJob("legacy", `"name": "x"`), 400, "counter"}),
		adminPath + "SetLimits":  with(changes(`"max_latency": "5ms"`), request{`{"max_latency": "5ms"}`, 403, "must name"}),
		adminPath + "ResetModel": with(changes(), request{forJob("own/zzzzzzzzzzzz"), 404, "own/orders"}),
		adminPath + "Pause":      with(changes(), request{forJob("own/*x"), 400, "pattern"}, request{`{"duration": "1h"}`, 200, "own/orders#1"}),
		adminPath + "Resume":     with(changes(), request{"{}", 200, "own/orders#1"}),

		"/phost.agent.v1.AgentService/Sync": {"nobody", []request{{"{}", 403, ""}}},

		"/metrics":       {"viewer", []request{{"?", 200, `phost_job_decisions_total{chosen_by="counter",hook="place",job_name="own/orders"}`}, {"?", 200, `phost_card_info{`}}},
		"/live/overview": {"viewer", []request{{"?", 200, `"worst":"legacy#3"`}}},
		"/live/history":  {"viewer", []request{{"?", 200, `"key":"own/orders#"`}}},
		"/live/events":   {"viewer", []request{{"?", 200, "other was swapped in for own/orders"}, {"?job=rival/orders", 200, `"items":[]`}}},
		"/live/decisions": {"viewer", []request{
			{"?show=faults", 200, `"key":"own/orders#"`}, {"?show=all&job=legacy", 200, `"key":"legacy#"`}, {"?job=own/orders&hook=clock", 200, `"items":[]`},
			{"?job=rival/orders", 200, `"items":[]`}, {"?job=legacy%233", 200, `"items":[]`}, {"?gpu=GPU-1&show=all", 200, `"items":[]`},
		}},
		"/live/decision": {"viewer", []request{
			{s.firstDecision("job=own/orders"), 200, "own/orders#1"}, {s.firstDecision("job=rival/orders"), 404, ""},
			{s.firstDecision("gpu=GPU-1"), 404, ""}, {"?id=place-1", 404, ""},
		}},
		"/live/timeline": {"viewer", []request{
			{"?minutes=5&job=legacy", 200, `"offered_rate"`},
			{"?minutes=5&job=rival/orders", 200, `"series":{},"marks":[]`}, {"?minutes=5&gpu=GPU-1", 200, `"series":{},"marks":[]`},
		}},

		"/healthz": open, "/readyz": open, "/grpc.health.v1.Health/Check": {"", []request{{"{}", 200, "SERVING"}}}, "/grpc.health.v1.Health/Watch": streaming,
		"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo": streaming, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo": streaming,
	}
	for path := range s.services(must(s.tokens())).Page.Files {
		rules[path] = open
	}
	echo, rivals := regexp.MustCompile(`has no job \\"[^"]*"`), regexp.MustCompile(`\brival|legacy.3.4|legacy#\*`)
	for _, path := range s.listener.Paths() {
		rule, known := rules[path]
		if !known {
			t.Errorf("%s has no rule here; say what a team may get from it", path)
		}
		for _, r := range rule.requests {
			target, body := path, r.text
			if strings.HasPrefix(r.text, "?") {
				target, body = path+r.text, ""
				s.call("admin", target, "") // so that its answer is in any cache
			}
			for _, role := range []string{"engine", "viewer", "admin"} {
				status, shows := r.status, r.shows
				if rule.role != "" && role != rule.role && role != "admin" {
					status, shows = 403, "may not do this"
				}
				answer := s.want("own."+role, target, body, status, shows)
				// A refusal may repeat the name that it was given.
				if answer = echo.ReplaceAllString(answer, ""); rivals.MatchString(answer) {
					t.Errorf("%s %s shows the %s another team's name: %.2000s", target, body, role, answer)
				}
			}
		}
	}
	after := s.status(&team.Team{Patterns: []string{"rival/*"}})
	if len(after.Jobs) != 1 || !after.Jobs[0].Paused || fmt.Sprint(after.Changes, after.Pauses) != fmt.Sprint(before.Changes, before.Pauses) {
		t.Errorf("the rival had %v, and has %v", before, after)
	}
}

func TestATeamSeesOnlyTheClustersOfItsJobs(t *testing.T) {
	status := &admin.StatusResponse{
		Jobs:     []*admin.Job{{Scaled: &admin.ScaledJob{Cluster: "shared"}}, {}},
		Clusters: []*admin.Cluster{{Url: "rival", Reachable: true}, {Url: "shared", Failure: "GET /jobs/rival: 500"}},
		Cards:    []*admin.Card{{Uuid: "rival", Jobs: []string{"rival#1"}}, {Uuid: "shared", Reason: "rival#1 is observed", Jobs: []string{"own#2'", "rival#1"}}},
	}
	narrowShared(status, &team.Team{Patterns: []string{"own"}})
	if text := status.String(); strings.Contains(text, "rival") || len(status.Clusters) != 1 || status.Clusters[0].Failure == "" || len(status.Cards) != 1 {
		t.Error(text)
	}
}

func TestATeamOnlyTightensLimits(t *testing.T) {
	s := serveTeams(t, unrecorded())
	s.want("admin", adminPath+"SetLimits", `{"max_parallelism": 6}`, 200, "")
	for _, c := range []struct{ limit, refusal string }{
		{`"max_latency": "200ms"`, ""}, {`"max_latency": "1s"`, ""}, {`"max_latency": "2s"`, "above 1s"}, {`"max_latency": "none"`, "above 1s"},
		{`"max_parallelism": 4`, ""}, {`"max_parallelism": 6`, ""}, {`"max_parallelism": 7`, "above 6"},
		{`"min_parallelism": 3`, ""}, {`"min_parallelism": 1`, "below 2"}, {`"max_power": "80W"`, "same GPU"},
	} {
		s.want("own.admin", adminPath+"SetLimits", forJob("own/a", c.limit), map[bool]int{true: 200, false: 403}[c.refusal == ""], c.refusal)
	}
	s.want("own.admin", adminPath+"SetLimits", forJob("own/a", `"min_parallelism": 7`), 403, "above 6")
	s.want("own.admin", adminPath+"SetLimits", forJob("own/a", `"max_parallelism": 2`), 400, "no higher")
	s.want("own.admin", adminPath+"SwapPolicy", forJob("own/a", `"name": "other"`, `"settings": {"deadline": "1h"}`), 403, "deadline")

	for i := range 63 {
		s.want("own.admin", adminPath+"SetLimits", forJob(fmt.Sprint("own/", i), `"max_parallelism": 4`), 200, "")
	}
	s.want("own.admin", adminPath+"SetLimits", forJob("own/b", `"max_parallelism": 4`), 429, "64 such changes")
	s.want("own.admin", adminPath+"SetLimits", forJob("own/a", `"max_parallelism": 4`), 200, "")
	s.want("rival.admin", adminPath+"SetLimits", forJob("rival/a", `"max_parallelism": 4`), 200, "")
}

func TestATeamPausesAndResumesAllOfItsOwnJobsAndNoOthers(t *testing.T) {
	s := serveTeams(t, unrecorded())
	paused := func(want ...string) {
		t.Helper()
		var got []string
		for _, j := range s.status(nil).Jobs {
			if j.Paused {
				got = append(got, j.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q are paused, not %q", got, want)
		}
	}
	s.attach("rival/a")
	s.want("own.admin", adminPath+"Pause", "{}", 200, "")
	s.attach("own/later")
	paused("own/later")
	s.want("own.admin", adminPath+"Resume", forJob("own/later"), 400, "alone")
	s.want("rival.admin", adminPath+"Resume", "{}", 200, "")
	paused("own/later")
	s.want("admin", adminPath+"Pause", "{}", 200, "")
	s.want("own.admin", adminPath+"Resume", "{}", 403, "every job")
	paused("rival/a", "own/later")
	s.want("admin", adminPath+"Resume", "{}", 200, "")
	paused()
}

func TestATeamCannotEndOrShortenTheAdministratorsPause(t *testing.T) {
	s := serveTeams(t, unrecorded())
	s.attach("own/a")
	s.want("admin", adminPath+"Pause", forJob("own/a"), 200, "")
	s.want("own.admin", adminPath+"Resume", forJob("own/a"), 403, "administrator")
	s.want("own.admin", adminPath+"Resume", "{}", 403, "administrator")
	s.want("own.admin", adminPath+"Pause", forJob("own/a", `"duration": "1ns"`), 200, "")
	s.want("own.admin", adminPath+"Pause", "{}", 200, "")
	s.want("own.admin", adminPath+"Resume", "{}", 200, "")
	if status := s.status(nil); !status.Jobs[0].Paused || len(status.Pauses) != 1 || status.Pauses[0].Until != "" {
		t.Errorf("the pauses are %v", status.Pauses)
	}

	s.want("own.admin", adminPath+"Pause", forJob("own/a"), 200, "")
	s.want("admin", adminPath+"Resume", forJob("own/a"), 200, "own/a#1")
}

func TestATeamIsToldThatTheAdministratorsPauseOutlastsItsOwn(t *testing.T) {
	s := serveTeams(t, unrecorded())
	s.attach("own/a")
	own := team.With(t.Context(), &team.Team{Name: "own", Patterns: []string{"own/*"}})
	until := must(s.Pause(t.Context(), &admin.PauseRequest{Job: "own/a", Duration: "48h"})).Until
	if got := must(s.Pause(own, &admin.PauseRequest{Job: "own/a", Duration: "1h"})).Until; got != until {
		t.Errorf("the pause lasts until %s, not %s", got, until)
	}
	if pauses := s.status(nil).Pauses; len(pauses) != 2 || pauses[0].ByTeam || !pauses[1].ByTeam {
		t.Errorf("the pauses are %v", pauses)
	}
	if r := must(s.Resume(own, &admin.ResumeRequest{Job: "own/a"})); len(r.Subjects) != 0 || !slices.Equal(r.StillPaused, []string{"own/a#1"}) {
		t.Errorf("resuming gave %v", r)
	}
	s.wantLogged("the team's pause of own/a is over, but another holds until "+until, 1)
}

func TestTheAdministratorsLimitsHoldWhetherSetBeforeOrAfterATeams(t *testing.T) {
	s := serveTeams(t, unrecorded())
	bounded := func(job string, least, most int) {
		t.Helper()
		if got := s.JobSettings(job); got.MinParallelism != least || got.MaxParallelism != most {
			t.Errorf("%s has %d to %d tasks, not %d to %d", job, got.MinParallelism, got.MaxParallelism, least, most)
		}
	}
	s.want("admin", adminPath+"SetLimits", forJob("own/a", `"max_parallelism": 4`), 200, "")
	s.want("own.admin", adminPath+"SetLimits", forJob("own/a", `"max_parallelism": 5`), 403, "above 4")
	s.want("own.admin", adminPath+"SetLimits", forJob("own/a", `"max_parallelism": 3`), 200, "")
	bounded("own/a", 2, 3)
	s.want("admin", adminPath+"SetLimits", forJob("own/a", `"max_parallelism": 7`), 200, "")
	bounded("own/a", 2, 7)

	s.want("own.admin", adminPath+"SetLimits", forJob("own/b", `"min_parallelism": 6`, `"max_parallelism": 8`), 200, "")
	bounded("own/b", 6, 8)
	s.want("admin", adminPath+"SetLimits", `{"max_parallelism": 5}`, 200, "")
	bounded("own/b", 5, 5)

	s.want("own.admin", adminPath+"SetLimits", forJob("own/c", `"max_parallelism": 3`), 200, "")
	s.want("admin", adminPath+"SetLimits", `{"min_parallelism": 4}`, 200, "")
	bounded("own/c", 4, 4)
}

func TestWhoSetAPauseOrALimitIsKnownAfterAKill(t *testing.T) {
	withRestarts(t, func(t *testing.T, r *restartable) {
		job := r.status(nil).Jobs[0].Name
		byTeam := team.With(t.Context(), &team.Team{Name: "own", Patterns: []string{job}})
		must(r.Pause(byTeam, &admin.PauseRequest{Job: job}))
		must(r.SetLimits(t.Context(), &admin.SetLimitsRequest{Job: job, MaxParallelism: 6}))
		must(r.SetLimits(byTeam, &admin.SetLimitsRequest{Job: job, MaxParallelism: 4}))
		r.kill(0)
		if got := r.JobSettings(job); !got.Paused || got.MaxParallelism != 4 {
			t.Errorf("the job has %+v", got)
		}
		must(r.Resume(byTeam, &admin.ResumeRequest{Job: job}))
		must(r.SetLimits(byTeam, &admin.SetLimitsRequest{Job: job, MaxParallelism: 6}))
		must(r.Pause(t.Context(), &admin.PauseRequest{Job: job}))
		r.kill(0)
		_, resuming := r.Resume(byTeam, &admin.ResumeRequest{Job: job})
		_, loosening := r.SetLimits(byTeam, &admin.SetLimitsRequest{Job: job, MaxParallelism: 7})
		if resuming == nil || loosening == nil {
			t.Errorf("resuming gave %v, and loosening %v", resuming, loosening)
		}
	})
}

func TestLimitsThatTheAdministratorOverruledOutlastAKill(t *testing.T) {
	withRestarts(t, func(t *testing.T, r *restartable) {
		job := r.status(nil).Jobs[0].Name
		byTeam := team.With(t.Context(), &team.Team{Name: "own", Patterns: []string{job}})
		must(r.SetLimits(byTeam, &admin.SetLimitsRequest{Job: job, MinParallelism: 6}))
		must(r.SetLimits(t.Context(), &admin.SetLimitsRequest{Job: job, MaxParallelism: 4}))
		r.kill(0)
		if got := r.JobSettings(job); got.MinParallelism != 4 || got.MaxParallelism != 4 {
			t.Errorf("the job has %+v", got)
		}
	})
}

func TestATeamDoesNotSeeTheSettingsOfASwapForTheWholeServer(t *testing.T) {
	s := serveTeams(t, Config{})
	s.want("admin", adminPath+"SwapPolicy", `{"name": "other", "settings": {"refuse": "TRUE"}}`, 200, "")
	s.run("own/orders")
	s.Recorder().Flush()
	decision := "/live/decision" + s.firstDecision("job=own/orders&hook=place")
	s.want("admin", "/live/events", "", 200, "TRUE")
	s.want("admin", decision, "", 200, "TRUE")
	for _, answer := range []string{
		s.want("own.viewer", decision, "", 200, "own/orders"),
		s.want("own.viewer", adminPath+"Status", "{}", 200, "other was swapped in"),
		s.want("own.viewer", "/live/events", "", 200, "own/orders"),
		s.want("own.viewer", "/live/timeline?minutes=5&job=own/orders", "", 200, "offered_rate"),
	} {
		if strings.Contains(answer, "TRUE") {
			t.Errorf("a team sees %.2000s", answer)
		}
	}
}

func TestATeamLosesAJobOrATokenAtOnceAndEndsNoChange(t *testing.T) {
	s := serveTeams(t, unrecorded())
	id := s.run("legacy")
	s.want("own.admin", adminPath+"SetLimits", forJob("legacy", `"max_parallelism": 4`), 200, "")
	s.want("own.viewer", "/live/overview", "", 200, "legacy")

	s.next.Teams = []TeamEntry{{Name: "own", Namespaces: []string{"own"}}}
	s.take(configurationPart)
	s.want("own.viewer", "/live/overview", "", 200, `"jobs":[]`)
	s.want("own.engine", enginePath+"Decide", forJob(id, `"scale": {}`), 404, "no such job")
	s.want("rival.admin", adminPath+"Status", "{}", 401, "")
	s.wantLogged("rival.admin.token admits nobody", 1)

	files := tokensOf("admin", "own.admin")
	files["own.engine.token"] = tokenOf("admin")
	mount(s.config.TokenDir, files)
	s.take(tokensPart)
	s.wantLogged("hold the same token", 1)
	s.want("own.viewer", adminPath+"Status", "{}", 401, "")
	s.want("admin", adminPath+"Status", "{}", 200, "max_parallelism was set to 4 for legacy")
}

func TestBadTeamsAreRefused(t *testing.T) {
	a := []string{"a"}
	for cause, teams := range map[string][]TeamEntry{
		"letters": {{Name: "a.b", Jobs: a}}, "two teams": {{Name: "a", Jobs: a}, {Name: "a", Jobs: a}}, "no jobs": {{Name: "a"}},
		"no slash": {{Name: "a", Namespaces: []string{"a/*"}}},
	} {
		if err := (&Config{TokenDir: "tokens", Teams: teams}).checkTeams(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v gave %v", teams, err)
		}
	}
	if err := (&Config{Teams: []TeamEntry{{Name: "a", Jobs: a}}}).checkTeams(); err == nil || !strings.Contains(err.Error(), "--tokens") {
		t.Errorf("a team without tokens gave %v", err)
	}
}
