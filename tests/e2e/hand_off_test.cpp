// `afresh report`, and what --notify, --webhook, --push and --pr do.

#include <fmt/format.h>

#include <future>

#include "common/text/json_value.h"
#include "common/text/text.h"
#include "tests/e2e/story.h"

namespace afresh {
namespace {

// Keeps its calls and its last text, and knows of the pull request that it made.
constexpr std::string_view fake_gh = R"sh(#!/bin/bash
cd "$(dirname "$0")"
echo "$*" >> calls
url=https://git.example/o/r
case "$1 $2" in
  "repo view") echo '{"url":"'$url'","nameWithOwner":"o/r","defaultBranchRef":{"name":"main"}}' ;;
  "pr list") [ -e text ] && own=',{"number":7,"url":"'$url'/pull/7","isDraft":true}'
    echo '[{"number":3,"isCrossRepository":true}'"$own]" ;;
  "pr create") cat > text; echo $url/pull/7 ;;
  api*) cat > text ;;
esac
)sh";

class HandingOff : public Story {
 protected:
  // Renews a.txt, and b.txt too once the mark "go" is set.
  [[nodiscard]] Words codemod() const {
    const auto command = "echo new > {file}; [ {file} = a.txt ] || [ -e " + mark("go") + " ]";
    return {"run", "--each", "[ab].txt", "--exec", command};
  }

  // The agent of a.txt asks the question, and that of b.txt holds.
  [[nodiscard]] ModelScript asking_script(const std::string& question) const {
    return [question, hold = hold_at("held")](const ModelRequest& request) {
      return request.mentions("Renew a.txt")
                 ? ScriptedReply{.calls = {call::finish("blocked", question)}}
                 : run_and_claim(hold + "; echo new > b.txt");
    };
  }

  void add_origin() const {
    repository.git({"init", "-q", "--bare", mark("origin")});
    repository.git({"remote", "add", "origin", mark("origin")});
    repository.git({"push", "-q", "origin", "main"});
  }

  [[nodiscard]] std::string on_origin() const {
    return repository.git({"--git-dir", mark("origin"), "for-each-ref", "--format=%(refname)"});
  }

  void install_gh(std::string_view script = fake_gh) {
    write_file(mark("gh"), script);
    fs::permissions(mark("gh"), fs::perms::owner_all);
    user.environment["PATH"] = mark("") + ":" + user.environment["PATH"];
  }

  // The model's server stands in for a chat service's.
  static std::string webhook_at(const ScriptedModel& server) {
    return server.url() + "/chat/completions?token=hook-secret";
  }
};

TEST_F(HandingOff, AReportTellsWhatLandedWhatFailedAndWhatChanged) {
  repository.write("long.txt", "enough\nlines\nto tell\na rename\n");
  repository.commit();
  const auto run = user.run(
      {"run", "--each", "[ab].txt", "Renew {file}", "--task-check", "grep -q new {file}", "--exec",
       R"sh(if [ {file} = b.txt ]; then echo kept > b.txt; printf '\0' > kept.bin
              echo no such tool; exit 1; fi
            printf 'new <script>\033[2J\n' > a.txt; mv long.txt moved.txt; printf '\0' > b.bin)sh"});
  ASSERT_EQ(run.status, 1) << run;
  EXPECT_TRUE(holds(run.output, "afresh diff --run r1"));
  EXPECT_TRUE(holds(run.output, "afresh report --run r1 -o r1.html"));

  const auto markdown = user.run({"report"}).output;
  EXPECT_TRUE(
      markdown.starts_with("# Run `r1` ended with work left\n\n1 of 2 tasks is done. 1 failed."))
      << markdown;
  for (const auto* part :
       {"**3 files**, +1 −1", "- **done** `f1` `a.txt` (verified · ", "no such tool", "+kept",
        "refs/afresh/r1/tasks/f2", "afresh merge --run r1", "+new <script>\\x1b[2J",
        "- `b.bin` (binary)", "- `moved.txt` (+0 −0)", "rename from long.txt"}) {
    EXPECT_TRUE(holds(markdown, part));
  }

  EXPECT_FALSE(holds(markdown, "literal 1"));

  ASSERT_EQ(user.run({"report", "-o", mark("r.HTML")}).status, 0);
  const auto html = read_file(mark("r.HTML"));
  EXPECT_EQ(user.run({"report", "--format", "html"}).output, html);
  EXPECT_TRUE(holds(html, "default-src 'none'; style-src 'sha256-"));
  EXPECT_TRUE(holds(html, R"(<span class="hunk">--- a/b.txt)"));
  EXPECT_TRUE(holds(html, "+new &lt;script&gt;\\x1b[2J"));
  EXPECT_TRUE(holds(user.run({"report", "--format", "pdf"}).errors, "html or markdown, not 'pdf'"));
  EXPECT_TRUE(holds(user.run({"report", "-o", mark("no/r.md")}).errors, "cannot write"));
}

TEST_F(HandingOff, ANeedIsToldOnceWhileTheRunGoesOnAndItsTextStaysText) {
  const auto question = fmt::format("Which? $(touch {0}) `touch {0}`", mark("injected"));
  const ScriptedModel model(asking_script(question));
  const ScriptedModel chat(in_order({{.status = 503, .body = "busy"}, {.body = "ok"}}),
                           {.lenient = true});
  user.environment["COPY"] = User::key;
  user.environment["AFRESH_WEBHOOK"] = webhook_at(chat);
  const auto notify = fmt::format(R"(env > {}; echo "$AFRESH_NOTICE_TEXT" >> {}; cat >> {})",
                                  mark("env"), mark("texts"), mark("notices"));
  auto program = user.start(Words{"run", "--each", "[ab].txt", "Renew {file}", "--notify", notify} +
                            using_model(model));
  ASSERT_TRUE(eventually([&] { return !lines_of_mark("notices").empty(); }));
  ASSERT_TRUE(eventually([&] { return chat.requests().size() == 2; }));
  set_mark("go");
  const auto run = program.wait();

  ASSERT_EQ(run.status, 1) << run;
  EXPECT_TRUE(holds(run.output, "afresh answer --run r1 f1 TEXT"));
  const auto notices = lines_of_mark("notices");
  ASSERT_EQ(notices.size(), 2);
  const auto need = JsonValue::parse(notices[0]);
  const auto end = JsonValue::parse(notices[1]);
  EXPECT_EQ((Words{need["event"].text(), need["needs"].first()["text"].text(), end["event"].text(),
                   end["state"].text(), end["counts"]["done"].dump()}),
            (Words{"needs_person", question, "ended", "incomplete", "1"}));
  ASSERT_EQ(chat.requests().size(), 3);
  EXPECT_EQ(trimmed(chat.requests()[2].body), notices[1]);
  EXPECT_TRUE(holds(read_file(mark("texts")), question));
  EXPECT_FALSE(fs::exists(mark("injected")));
  EXPECT_FALSE(holds(read_file(mark("env")), User::key));
  EXPECT_FALSE(holds(read_file(mark("env")), "hook-secret"));
}

TEST_F(HandingOff, AWebhookAndACommandThatHangOnlyDelayTheExit) {
  std::promise<void> over;
  const ScriptedModel chat(
      [released = over.get_future().share()](const ModelRequest&) {
        released.wait();
        return ScriptedReply{.body = "late"};
      },
      {.lenient = true});
  // Gone before the server is, which frees its script.
  const auto hold = std::move(over);
  const ScriptedModel model(asking_script("Which?"));
  auto program =
      user.start(Words{"run", "--each", "[ab].txt", "Renew {file}", "--webhook", webhook_at(chat),
                       "--notify", "echo >> " + mark("calls") + "; sleep 600"} +
                 using_model(model));
  ASSERT_TRUE(eventually([&] { return chat.requests().size() == 1 && fs::exists(mark("calls")); }));
  set_mark("go");
  const auto run = program.wait();

  EXPECT_EQ(run.status, 1) << run;
  EXPECT_EQ(file_at("afresh/r1", "b.txt"), "new");
  EXPECT_EQ(chat.requests().size(), 2);
  // The first command had not used up its own time when the run ended.
  EXPECT_FALSE(holds(run.errors, "was ended after 1m"));
  EXPECT_TRUE(holds(run.errors, "warning: cannot post to http://127.0.0.1/...: no answer"));
  EXPECT_TRUE(holds(run.errors, "warning: the command of --notify was ended"));
  EXPECT_FALSE(holds(run.errors + run.output, "hook-secret"));
  EXPECT_EQ(files_holding("hook-secret"), Words{});
  EXPECT_EQ(processes(), Words{});
}

TEST_F(HandingOff, AWebhookThatIsDownIsTriedThriceAndIsOnlyAWarning) {
  const ScriptedModel chat(in_order({{.status = 502, .body = "down"}}), {.lenient = true});
  set_mark("go");
  const auto run = user.run(codemod() + Words{"--webhook", webhook_at(chat)});

  EXPECT_EQ(run.status, 0) << run;
  EXPECT_TRUE(holds(run.errors, "warning: cannot post to http://127.0.0.1/...: it answered 502"));
  EXPECT_EQ(chat.requests().size(), 3);
}

TEST_F(HandingOff, ACapIsTold) {
  const auto run = user.run({"run", "--each", "a.txt", "--exec", hold_at("held"), "--max-time",
                             "1s", "--notify", "echo $AFRESH_NOTICE_EVENT >> " + mark("events")});

  EXPECT_EQ(run.status, 3) << run;
  EXPECT_EQ(lines_of_mark("events"), Words{"cap"});
}

TEST_F(HandingOff, WrongFlagsAreFoundBeforeARunStarts) {
  const auto refuses = [&](const Words& flags, std::string_view why) {
    const auto run = user.run(codemod() + flags);
    EXPECT_EQ(run.status, 2) << run;
    EXPECT_TRUE(holds(run.errors, why));
    EXPECT_FALSE(holds(run.errors, "hook-secret"));
  };
  refuses({"--webhook", "127.0.0.1/hook-secret"}, "--webhook is not a URL");
  refuses({"--notify", "echo 'open"}, "--notify is not a shell command");
  refuses({"--pr"}, "no remote 'origin'");
  add_origin();
  refuses({"--push", "orign"}, "Give --push one of: origin.");
  repository.git({"remote", "add", "gone", mark("gone")});
  refuses({"--push", "gone"}, "gone would not take a push");
  repository.git({"push", "-q", "origin", "main:refs/heads/afresh/r1"});
  refuses({"--push", "origin"}, "origin has a branch afresh/r1 already");
  install_gh("#!/bin/sh\necho 'not logged in' >&2; exit 4");
  refuses({"--pr"}, "not logged in");
  EXPECT_EQ(user.run({"status"}).status, 2);
}

TEST_F(HandingOff, APullRequestIsADraftOnTheRightBaseUntilAResumeFinishesIt) {
  add_origin();
  install_gh();
  repository.git({"push", "-q", "origin", "main:refs/heads/release"});
  repository.commit("Move on");
  repository.git({"push", "-q", "origin", "main"});
  repository.git({"tag", "-m", "private", "v1", base});
  repository.git({"config", "push.followTags", "true"});
  const auto config = repository.read(".git/config");
  const auto first =
      user.run(codemod() + Words{"--base", "origin/release", "--pr", "Fixes #1 for @all"});

  ASSERT_EQ(first.status, 1) << first;
  EXPECT_EQ(lines_of_mark("calls").back(),
            "pr create --repo=git.example/o/r --head=afresh/r1 --base=release "
            "--title=Fixes #\u20601 for @\u2060all --body-file=- --draft");
  EXPECT_TRUE(holds(read_file(mark("text")), "1 of 2 tasks is done"));

  set_mark("go");
  const auto second = user.run({"resume", "--pr", "--notify", "cat > " + mark("notice")});
  ASSERT_EQ(second.status, 0) << second;
  EXPECT_TRUE(holds(read_file(mark("calls")), "--method=PATCH repos/o/r/pulls/7"));
  EXPECT_EQ(lines_of_mark("calls").back(), "pr ready 7 --repo=git.example/o/r");
  EXPECT_TRUE(
      holds(JsonValue::parse(read_file(mark("text")))["body"].text(), "2 of 2 tasks are done"));
  EXPECT_EQ(JsonValue::parse(read_file(mark("notice")))["pull_request"].text(),
            "https://git.example/o/r/pull/7");
  EXPECT_EQ(on_origin(), "refs/heads/afresh/r1\nrefs/heads/main\nrefs/heads/release");
  EXPECT_EQ(repository.git({"rev-parse", "origin/afresh/r1"}),
            repository.git({"rev-parse", "afresh/r1"}));
  EXPECT_EQ(repository.read(".git/config"), config);
}

TEST_F(HandingOff, NothingIsPushedIfNothingLandedOrOverAnothersWork) {
  add_origin();
  const auto idle = user.run({"run", "--each", "a.txt", "--exec", "true", "--push", "origin"});
  EXPECT_EQ(idle.status, 0) << idle;
  EXPECT_TRUE(holds(idle.errors, "Nothing was pushed, as nothing has landed."));
  EXPECT_EQ(on_origin(), "refs/heads/main");

  set_mark("go");
  ASSERT_EQ(user.run(codemod()).status, 0);
  const auto theirs = repository.commit("Theirs").text;
  repository.git({"push", "-q", "origin", "main:refs/heads/afresh/r2"});
  repository.git({"config", "remote.origin.push", "+refs/heads/*:refs/heads/*"});
  const auto late = user.run({"attach", "--push", "origin"});
  EXPECT_EQ(late.status, 1) << late;
  EXPECT_TRUE(holds(late.errors, "cannot push afresh/r2 to origin"));
  EXPECT_EQ(repository.git({"--git-dir", mark("origin"), "rev-parse", "afresh/r2"}), theirs);
}

}  // namespace
}  // namespace afresh
