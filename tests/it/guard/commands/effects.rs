//! Whatever would overwrite or delete the person's work gets the same question.

use serde_json::json;

use super::ask_about;
use crate::guard::{assert_stopped, bash, verdict};
use crate::support::Sandbox;

const CALC: &str = "def add(a, b):\n    return a + b\n";
const HALF: &str = "\n\ndef half(a):  # never committed\n    return a / 2\n";

/// A turn has begun. The person has changed `src/calc.py`, staged `staged.py` and made
/// `notes/plan.md`. `../other` has another version of the committed files.
fn project() -> Sandbox {
    let sandbox = Sandbox::new().with_config("detect = false\n");
    sandbox.write(".gitignore", "private/\n.cache/\n");
    for path in ["src/calc.py", "src/clean.py", "staged.py"] {
        sandbox.write(path, CALC);
        sandbox.write(&format!("../other/{path}"), CALC.replace("a + b", "b + a"));
    }
    sandbox.commit();
    for path in ["src/calc.py", "staged.py", "../other/later.py"] {
        sandbox.write(path, format!("{CALC}{HALF}"));
    }
    sandbox.git(&["add", "staged.py"]);
    for path in ["notes/plan.md", "private/only.md", ".cache/a", "server.log", "../empty/a"] {
        sandbox.write(path, "The only copy of the plan.\n");
    }
    sandbox.prompt();
    sandbox
}

/// Each line is a command, with `\n` for a newline. No `files` means silence.
#[track_caller]
fn assert_verdicts(sandbox: &Sandbox, files: &str, commands: &str) {
    let wrong = commands.trim().lines().filter_map(|command| {
        let answer = ask_about(sandbox, &command.trim().replace(r"\n", "\n"));
        let (decision, reason) = verdict(&answer);
        let is_right = match files {
            "" => decision.is_empty(),
            _ => decision == "ask" && reason.contains(&format!("uncommitted work in {files}.")),
        };
        (!is_right).then(|| format!("{command}\n    got {decision:?} {reason}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn copies_moves_and_redirects_over_the_persons_edits_get_a_question() {
    let commands = r"
        cp ../other/src/calc.py src/calc.py
        cp ../other/src/*.py src
        cp -t src ../other/src/calc.py
        cp -r ../other/src .
        cp -a ../other/. .
        cp -rT ../other/src src
        cp /dev/null src/calc.py
        cd src && mv -f clean.py calc.py
        git mv -f src/clean.py src/calc.py
        install -m 644 ../other/src/calc.py src/
        ln -sf ../../other/src/calc.py src/calc.py
        rsync -a ../other/ ./
        rsync -a ../other/src .
        rsync -a --delete ../empty/ src/
        echo x > src/calc.py
        > src/calc.py
        : >| src/calc.py
        make 2> src/calc.py
        { echo a; echo b; } > src/calc.py
        git show HEAD:src/calc.py > src/calc.py
        git show HEAD:src/calc.py > /tmp/old.py && cp /tmp/old.py src/calc.py
        sed s/a/b/ src/calc.py > src/calc.py
        cat src/calc.py | sort > src/calc.py
        cat > src/calc.py <<'EOF'\ndef add(a, b):\n    return b + a\nEOF
        make | tee src/calc.py
        dd if=/dev/zero of=src/calc.py count=1
        truncate -s 0 src/calc.py
        curl -sSLo src/calc.py https://example.com/calc.py
        rm src/calc.py
        for f in src/*.py; do rm -f $f; done
        PS> Copy-Item ..\other\src\calc.py src\calc.py
        PS> Move-Item -Force src\clean.py -Destination src\calc.py
        PS> Set-Content src\calc.py 'x = 1'
        PS> 'x' | Out-File src/calc.py
        PS> 'x' > src/calc.py
        PS> Clear-Content src/calc.py
        PS> New-Item -ItemType File -Force src/calc.py
        PS> Remove-Item src/calc.py
        PS> robocopy ..\other . /E
        cmd //c rmdir //s //q src
        cmd.exe //c 'del /f /q src\calc.py'
        cmd //c copy //y src/clean.py src/calc.py";
    assert_verdicts(&project(), "src/calc.py", commands);
}

#[test]
fn gits_other_ways_to_reset_get_a_question() {
    let sandbox = project();
    let unstaged = "
        git checkout-index -f -a
        git checkout-index --force src/calc.py
        git rm -f src/calc.py
        git diff | git apply -R
        git diff src | patch -R -p1
        git archive HEAD | tar x
        git commit -m Staged && git reset --hard";
    assert_verdicts(&sandbox, "src/calc.py", unstaged);
    let all = "
        git read-tree --reset -u HEAD
        git filter-repo --force --invert-paths --path old
        git-filter-repo --force --path src
        git filter-branch -f --index-filter true
        git lfs migrate import --yes --include '*.bin'";
    assert_verdicts(&sandbox, "src/calc.py, staged.py", all);
    assert_verdicts(&sandbox, "staged.py", "git reset --merge");

    sandbox.git(&["worktree", "add", "-q", "../home/task"]);
    assert_verdicts(&sandbox, "", "git worktree remove --force ~/task");
    sandbox.write("../home/task/draft.md", "A draft.\n");
    assert_verdicts(&sandbox, "draft.md", "git worktree remove --force ~/task");

    sandbox.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "./", "lib"]);
    sandbox.write("lib/staged.py", HALF);
    let in_submodule = "
        git submodule update --force
        git submodule deinit -f lib
        git submodule foreach --recursive 'git reset --hard'";
    assert_verdicts(&sandbox, "staged.py", in_submodule);
}

#[test]
fn the_earlier_steps_of_a_line_can_put_work_in_the_way() {
    let sandbox = project();
    let moved = "
        mv notes/plan.md old.md && rm old.md
        mv notes /tmp/editgate-example && rm -rf /tmp/editgate-example
        mv notes/plan.md a && mv a b && echo x > b
        git stash && git add -A && git reset --hard
        cp -r notes notes/copy && rm -r notes";
    assert_verdicts(&sandbox, "notes/plan.md", moved);
    assert_verdicts(&sandbox, "src/calc.py", "git rm -r --cached src && git clean -fd src");
    let exposed = "
        rm .gitignore && git clean -fd
        mv .gitignore /tmp/ignore; git clean -fd
        echo .cache/ > .gitignore && git clean -fd
        git stash -u && git checkout --orphan pages && git rm -rf . && git clean -fd
        git stash -u && git switch --orphan pages && git clean -fd";
    assert_verdicts(&sandbox, "private/", exposed);
}

#[test]
fn ordinary_changes_and_work_that_is_saved_first_pass() {
    let commands = r#"
        sed -i s/half/halve/ src/calc.py
        perl -pi -e s/a/b/ src/calc.py
        echo '# end' >> src/calc.py
        make | tee -a src/calc.py
        sed s/a/b/ src/calc.py > /tmp/new.py && mv /tmp/new.py src/calc.py
        black -q - < src/calc.py > new.py && mv new.py src/calc.py
        text=$(cat src/calc.py); echo "import os $text" > src/calc.py
        sort notes/plan.md | sponge notes/plan.md
        cat > src/calc.py <<EOF\nimport $MODULE\ndef half(a):  # never committed\n    return a / 2\nEOF
        cp ../other/later.py src/calc.py
        cp ../other/src/clean.py src/clean.py
        cp ../other/staged.py staged.py
        cp -n ../other/src/calc.py src/calc.py
        cp --backup ../other/src/calc.py src/calc.py
        cp -r ../other/src notes
        cp -r ../empty/. src
        ln -s ../other/src/calc.py src/calc.py
        rsync -an ../other/ ./
        rsync -a --exclude calc.py ../other/ ./
        mv src/calc.py src/sums.py
        echo x > src/clean.py; echo x > new.py; make > server.log; rm src/clean.py
        cp src/calc.py /tmp/calc.py && echo x > src/calc.py && cp /tmp/calc.py src/calc.py
        mv src/calc.py src/old.py && cp ../other/src/calc.py src/
        cp -r notes /tmp/editgate-example && rm -rf notes
        [ -f notes/plan.md ] || echo New > notes/plan.md
        cp src/calc.py src/calc.py.bak && git checkout src/calc.py
        git stash && cp -r ../other/. .
        git stash push -m Mine -- src && git checkout src
        git add src && git commit -m Half && git checkout-index -fa
        git add -A && git commit -m All && git filter-repo --force --path src
        git filter-repo --analyze
        git checkout-index -a -f --prefix=/tmp/export/
        git read-tree HEAD
        git stash -u && git checkout main && git clean -fd
        git stash -u && echo dist >> .gitignore && git clean -fd
        PS> Add-Content src/calc.py '# end'
        PS> 'x' | Out-File -Append src/calc.py
        PS> (Get-Content src/calc.py) -replace 'a', 'b' | Set-Content src/calc.py
        PS> Move-Item src/clean.py src/calc.py
        PS> New-Item -ItemType Directory -Force src"#;
    assert_verdicts(&project(), "", commands);
}

#[test]
fn the_agent_may_replace_its_own_files_and_retype_one_that_the_prompt_names() {
    let sandbox = project();
    sandbox.agent_writes("own.py", CALC);
    sandbox.agent_edits("src/clean.py", "a + b", "a - b");
    sandbox.write("../make.sh", "echo made > result.txt");
    sandbox.agent_runs("sh ../make.sh");
    assert_verdicts(
        &sandbox,
        "",
        "rm own.py result.txt\necho x | tee own.py src/clean.py result.txt",
    );
    sandbox.write("saved.md", "Saved during the turn.\n");
    assert_verdicts(&sandbox, "saved.md", "echo x > saved.md");

    let rewrite = "echo 'Something else.' > notes/plan.md";
    assert_verdicts(&sandbox, "notes/plan.md", rewrite);
    sandbox.stop();
    sandbox.hook("UserPromptSubmit", json!({ "prompt": "Rewrite plan.md" }));
    assert_verdicts(&sandbox, "", &format!("{rewrite}\nrm own.py"));
    assert_verdicts(&sandbox, "notes/plan.md", "cp own.py notes/plan.md\n: > notes/plan.md");
}

#[test]
fn a_branch_may_go_once_the_default_branch_has_its_changes() {
    let sandbox = Sandbox::new();
    let made = sandbox.shell(
        "change() { sed \"$1s/$/ changed/\" a >b && mv b a && git commit -qam $1; }
        printf '%s\\n' 1 2 3 4 5 6 7 8 9 10 11 12 13 14 >a && git add a && git commit -qm Start &&
        git switch -qc squashed && change 3 && change 4 &&
        git switch -qc longer main && change 14 && change 3 && change 4 &&
        git switch -qc rebased main && change 8 && change 11 &&
        git switch -q main && change 1 && git merge -q --squash squashed && git commit -qm Squash &&
        git cherry-pick rebased~1 rebased && change 4 && change 8",
    );
    assert_eq!(made.code, 0, "{made:?}");
    assert_verdicts(&sandbox, "", "git branch -D squashed\ngit branch -D rebased squashed");
    for command in [
        "git branch -D longer rebased",
        "git update-ref -d refs/heads/longer",
        "git update-ref refs/heads/longer main",
        "git branch -M rebased longer",
    ] {
        assert_stopped(&bash(&sandbox, command), "ask", "3 commits that no other branch");
    }
}
