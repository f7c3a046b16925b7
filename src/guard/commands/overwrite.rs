//! Whatever replaces or removes a file: a redirect, a copy, a move, `tee`, `rm` and their like.

use std::path::Path;

use super::earlier::{Earlier, Event};
use super::target::{self, Next, Target};
use crate::base::shell::{
    Access, ArgList, Effect, RSYNC_VALUED, Selection, ShellCommand, ShellScript, Word, listed,
};
use crate::base::sys::fs;
use crate::base::sys::git::blob_id;
use crate::guard::decision::Decision;
use crate::guard::scene::Scene;
use crate::session::commands::{self, changed_at};
use crate::session::edited::Origin;
use crate::session::litter::is_disposable;
use crate::session::net::{Watch, content, index_has};

/// Programs that write a file anew. Any other that writes one, such as `sed -i`, edits it.
const REPLACING: &str = "tee sponge truncate dd curl wget";
/// Programs that name a file without passing on its text. Git gives its own version.
const NOT_READING: &str = "git ls test [ stat file wc du diff cmp echo printf touch chmod rm cp mv \
    ln curl wget tee sponge truncate dd";

pub fn decision(scene: &Scene, script: &ShellScript, events: &[Event]) -> Option<Decision> {
    let events_in_time = events.iter().take_while(|_| !scene.deadline.has_passed());
    let mut targets = Vec::from_iter(events_in_time.filter_map(|it| target_of(script, events, it)));
    let watch = targets.first().and_then(|_| Watch::of(scene.conversation, &scene.project.root));
    targets.retain(|target| {
        target.paths.iter().any(|path| may_lose_work(scene, watch.as_ref(), path, &target.next))
            && scene.switches_for(&target.paths[0]).dangerous_commands
    });
    target::decision(scene, &targets)
}

fn target_of<'a>(
    script: &'a ShellScript,
    events: &'a [Event],
    event: &Event,
) -> Option<Target<'a>> {
    let Event { position, is_redirect, effect } = event;
    let earlier = Earlier::than(*position, script, events);
    let command = script.commands.get(*position);
    let program = command.filter(|_| !is_redirect).map_or("", |it| &*it.program);
    let valued = if program == "rsync" { RSYNC_VALUED } else { "" };
    let args = ArgList::parse(command.map_or(&[], |it| &it.args), valued);
    let mut part = None;
    let (path, next) = match &effect.kind {
        // `deletion` has folders, and `discard` has `git rm`.
        Effect::Delete
            if listed("rm unlink shred", program) && !args.has("-r -R --r[ecursive]") =>
        {
            (Some(effect.path.clone()).filter(|it| !it.is_dir())?, Next::Nothing)
        }
        Effect::Write(text) if *is_redirect || listed(REPLACING, program) => {
            let path = Some(fs::resolve(&effect.path)).filter(|it| !it.is_dir())?;
            // The shell empties the file before any command of the pipeline can read it.
            let in_pipeline =
                earlier.commands.iter().rev().take_while(|it| *is_redirect && it.is_piped);
            let readers = *position - in_pipeline.count();
            let next = match text.clone().or_else(|| here_document(command?)) {
                Some(text) => Next::Text { text: text.into(), is_typed: true },
                None if program != "truncate" && is_read(script, readers, &path) => return None,
                None => Next::Other,
            };
            (path, next)
        }
        Effect::CopyTo(Some(to)) | Effect::MoveTo(Some(to)) if overwrites(program, &args) => {
            // The others replace a link, and leave alone what it leads to.
            let path = if program == "cp" { fs::resolve(to) } else { to.clone() };
            let excluded = args.values("--exclude").map(|it| it.text.trim_matches('/').to_owned());
            part = Some(Selection { except: excluded.collect(), ..Selection::default() });
            let deletes = args.options.iter().any(|(name, _)| name.starts_with("--del"));
            let next = match path.is_dir() {
                true if listed("cp rsync", program) => Next::Folder(effect.path.clone(), deletes),
                true => return None,
                false => match text_of(&effect.path, earlier) {
                    Some(text) => Next::Text { text, is_typed: false },
                    None if is_read(script, *position, &path) => return None,
                    None => Next::Other,
                },
            };
            (path, next)
        }
        _ => return None,
    };
    // As in `[ -f settings.yml ] || cp example.yml settings.yml`.
    let is_tested = || {
        let tests = earlier.commands.iter().filter(|it| listed("test [", &it.program));
        tests
            .flat_map(|test| test.args.iter().flat_map(|word| test.paths(word)))
            .any(|it| fs::resolve(&it) == path)
    };
    if matches!(next, Next::Text { .. } | Next::Other) && is_tested() {
        return None;
    }
    Some(Target { paths: earlier.origins(path), part, next, earlier })
}

/// False if the program keeps what is there, asks first, or does nothing.
fn overwrites(program: &str, args: &ArgList) -> bool {
    let spares = "-n --no-clobber --dry-run -b --backup --ignore-existing";
    let is_forced = args.has("-f --force");
    !args.has(spares)
        && match program {
            "ln" | "git" => is_forced,
            "cp" | "mv" => is_forced || !args.has("-i --interactive"),
            _ => true,
        }
}

/// A text that the line spells out but for some variables.
fn here_document(command: &ShellCommand) -> Option<String> {
    let is_spelt = command.input.iter().any(|word| word.text.contains('\n'));
    (listed("cat tee", &command.program) && is_spelt).then(|| Word::join(&command.input, "\n"))
}

/// What a file holds by now, if that is known.
fn text_of(path: &Path, earlier: Earlier) -> Option<Vec<u8>> {
    let last_write =
        earlier.events.iter().enumerate().rev().find_map(|(at, event)| match &event.effect.kind {
            Effect::CopyTo(to) | Effect::MoveTo(to) => {
                (to.as_deref() == Some(path)).then_some((at, event))
            }
            _ => (event.effect.path == path).then_some((at, event)),
        });
    match last_write.map(|(at, event)| (at, &event.effect.path, &event.effect.kind)) {
        None => content(&fs::resolve(path)),
        Some((_, _, Effect::Write(text))) => text.clone().map(Vec::from),
        Some((at, source, Effect::CopyTo(_) | Effect::MoveTo(_))) if at < 64 => {
            text_of(source, Earlier { events: &earlier.events[..at], ..earlier })
        }
        Some(_) => None,
    }
}

/// Whether one of the first `commands` reads the file, so that its next text may be an edit of it,
/// as in `sed s/a/b/ file >new && mv new file`.
fn is_read(script: &ShellScript, commands: usize, path: &Path) -> bool {
    let names = |command: &ShellCommand| {
        let mut paths = command.args.iter().flat_map(|word| command.paths(word));
        !command.wraps
            && !listed(NOT_READING, &command.program)
            && paths.any(|it| fs::resolve(&it) == path)
    };
    let mut inputs = script.redirects.iter().filter(|it| it.access == Access::Read);
    path.exists()
        && (inputs.any(|it| it.position <= commands && fs::resolve(&it.path) == path)
            || script.commands[..commands].iter().any(names))
}

/// False if the conversation's records rule it out, which spares most writes a run of git.
fn may_lose_work(scene: &Scene, watch: Option<&Watch>, path: &Path, next: &Next) -> bool {
    let Scene { project, conversation, .. } = scene;
    let Ok(file) = path.symlink_metadata() else { return false };
    if file.is_dir() {
        return true;
    }
    if file.len() == 0 || path.file_name().is_some_and(|it| is_disposable(&it.to_string_lossy())) {
        return false;
    }
    let is_here = project.work_tree_of(path).is_some_and(|tree| tree.root == project.root);
    let Some(watch) = watch.filter(|_| is_here) else { return true };
    if watch.may_cover(path) {
        let Next::Text { text, is_typed } = next else { return true };
        // The person has asked for work on this file, and the agent has typed out its new text.
        let is_rewrite =
            *is_typed && watch.is_named_in_prompt(path) && !text.trim_ascii().is_empty();
        return !is_rewrite && !watch.outlasts(path, text);
    }
    let changed = changed_at(path).unwrap_or_default();
    let is_agents = || match conversation.edited(path) {
        Some(edited) => {
            let index = || std::fs::read(project.git.as_ref()?.own_dir.join("index")).ok();
            let was_safe = || match &edited.origin {
                Origin::Text(text) => {
                    index().is_some_and(|it| index_has(&it, &blob_id(text.as_bytes())))
                }
                origin => matches!(origin, Origin::New),
            };
            fs::read_text(path).is_ok_and(|text| edited.is_latest(&text)) && was_safe()
        }
        // One file that a command of the agent's has just made is its to make again.
        None => commands::all_in(&conversation.recent_calls(), &project.root).iter().any(|span| {
            span.has_ended() && (span.spans(changed) || span.may_go_on() && span.names(path))
        }),
    };
    changed >= watch.began() && !is_agents()
}
