//! Which files a command shows, writes, moves or deletes.

use std::path::{Path, PathBuf};

use super::args::{ArgList, listed};
use super::programs::{GitCall, Literal, copies, inline_code, string_literals};
use super::script::{Access, Redirect, ShellCommand};
use super::word::Word;
use crate::base::sys::fs;

/// Programs that print, send or pack their operands.
const SHOWING: &str = "cat tac bat batcat less more most head tail nl od xxd hexdump hd strings \
    base64 base32 basenc cut paste sort uniq rev tr column fold fmt pr expand unexpand comm join \
    diff sdiff diff3 colordiff delta cmp iconv zcat gzip bzip2 xz zstd split shuf look view vi vim \
    nvim nano emacs ed ex code open xdg-open notepad pbcopy xclip json.tool";

/// Programs whose first operand is a script, unless an option gives one.
const SCRIPTED: &str = "sed gsed awk gawk mawk nawk jq yq";

/// Calls in a one-line program that read or write the file named first.
const FILE_CALLS: &str = "open Path readlines readFile readFileSync readTextFile \
    readTextFileSync createReadStream file file_get_contents readfile dotenv_values \
    writeFile writeFileSync appendFileSync file_put_contents";

pub const RSYNC_VALUED: &str = "-e -f --exclude --include --filter --exclude-from --rsh";

#[derive(Debug)]
pub struct FileEffect {
    pub path: PathBuf,
    pub kind: Effect,
}

#[derive(Debug)]
pub enum Effect {
    /// With the text, if the line spells it out.
    Write(Option<String>),
    Append(Option<String>),
    Delete,
    /// It is copied or linked there, or to an unknown place.
    CopyTo(Option<PathBuf>),
    MoveTo(Option<PathBuf>),
}

impl FileEffect {
    pub fn of_redirect(redirect: &Redirect) -> Option<Self> {
        let kind = match redirect.access {
            Access::Read => return None,
            Access::Write => Effect::Write(redirect.content.clone()),
            Access::Append => Effect::Append(redirect.content.clone()),
        };
        Some(Self { path: redirect.path.clone(), kind })
    }
}

/// The files whose content a command prints or passes on. Searches are apart, in `Search`.
pub fn shown(command: &ShellCommand) -> Vec<Word> {
    let operands = |valued| ArgList::parse(&command.args, valued).operands.into_iter().cloned();
    let after = |mark: &'static str| {
        let rest = move |word: &Word| Some(Word::literal(word.text.split_once(mark)?.1));
        command.args.iter().filter_map(rest)
    };
    match command.program.as_str() {
        "git" => GitCall::of(command).map(|git| shown_by_git(&git)).unwrap_or_default(),
        program if listed(SHOWING, program) => operands("-x --exclude --label").collect(),
        program if listed(SCRIPTED, program) => scripted(command).1,
        "perl" | "ruby" if line_editor(command).is_some() => scripted(command).1,
        "tar" | "7z" => operands("--exclude -X -C").collect(),
        "zip" => command.args.iter().take_while(|word| word.text != "-x").cloned().collect(),
        "scp" => operands("-i -F -o -P -J").rev().skip(1).collect(),
        "dd" => after("if=").collect(),
        "curl" | "wget" => {
            let uploads = "-T --upload-file --post-file --body-file";
            let args = ArgList::parse(&command.args, uploads);
            after("@").chain(args.values(uploads).cloned()).collect()
        }
        "openssl" => {
            let has = |names| command.args.iter().any(|word| listed(names, &word.text));
            let prints = has("rsa ec dsa pkey pkcs8 pkcs12 base64")
                && (has("-text") || !has("-out -noout -pubout -nokeys"));
            let inputs = command.args.windows(2).filter(|pair| prints && pair[0].text == "-in");
            inputs.map(|pair| pair[1].clone()).collect()
        }
        _ => files_in_code(command).0,
    }
}

fn shown_by_git(git: &GitCall) -> Vec<Word> {
    let args = ArgList::parse(git.args, "-S -G -n -L --grep --format --pretty");
    let prints = match git.subcommand {
        "show" | "diff" | "blame" | "annotate" | "cat-file" => {
            !args.has("--stat --name-only --name-status --numstat --quiet")
        }
        "log" => args.has("-p -u --patch"),
        _ => false,
    };
    // `HEAD:.env` is that file; `:!.env` leaves it out.
    let file = |word: &&Word| match word.text.split_once(':') {
        Some((_, rest)) if rest.starts_with(['!', '^', '(']) => None,
        Some((_, path)) => Some(Word::literal(path)),
        None => Some((*word).clone()),
    };
    let placed = |word: Word| match word.path(git.dir.as_deref()) {
        Some(path) if git.global.has("-C") => Word::of_path(Some(&path)),
        _ => word,
    };
    args.operands.iter().filter(|_| prints).filter_map(file).map(placed).collect()
}

/// Whether the files are edited in place, and the files.
fn scripted(command: &ShellCommand) -> (bool, Vec<Word>) {
    let (valued, giving_script) = match command.program.as_str() {
        "jq" => ("-f --from-file --indent --arg --argjson", "-f --from-file"),
        "yq" => ("-p -o -I", ""),
        "sed" | "gsed" | "perl" | "ruby" => {
            ("-e -f --expression --file", "-e -f --expression --file")
        }
        _ => ("-f -F -v -i", "-f"),
    };
    let mut args = ArgList::parse(&command.args, valued);
    let in_place = args.has("-i --i[n-place] --inplace");
    // The empty suffix of BSD's `sed -i ''`.
    args.operands.retain(|word| !(in_place && word.text.is_empty()));
    let subcommand = command.program == "yq" && listed("e eval ea eval-all", args.operand(0));
    let skipped = usize::from(!args.has(giving_script))
        + usize::from(subcommand)
        + args.count("--arg --argjson");
    (in_place, args.operands.into_iter().skip(skipped).cloned().collect())
}

/// Whether `perl -p` or its like edits in place.
fn line_editor(command: &ShellCommand) -> Option<bool> {
    let args = ArgList::leading(&command.args, "-e -M -I -r").0;
    args.has("-n -p").then(|| args.has("-i"))
}

/// The files that an interpreter's inline program opens, and whether it writes anything.
fn files_in_code(command: &ShellCommand) -> (Vec<Word>, bool) {
    let Some(code) = inline_code(command) else { return (Vec::new(), false) };
    let is_opened = |before: &str, after: &str| {
        let before = before.trim_end();
        match before.strip_suffix('(') {
            Some(call) if listed(FILE_CALLS, last_name(call)) => {
                ![").exists", ").is_file", ").stat"].iter().any(|it| after.starts_with(it))
            }
            Some(call) => ["File.read", "File.write"].iter().any(|it| call.ends_with(it)),
            // `path = '.env'`, and later `open(path)`.
            None => before.strip_suffix('=').map(last_name).is_some_and(|name| {
                let calls = ["open(", "Path(", "readFileSync("];
                !name.is_empty() && calls.iter().any(|call| code.contains(&[call, name].concat()))
            }),
        }
    };
    let opened = string_literals(&code).take(512).filter(|it| is_opened(it.before, it.after));
    (opened.map(|it| Word::literal(it.text)).collect(), code.contains("write"))
}

/// The folders that an interpreter's inline program deletes with all that is in them.
pub fn trees_in_code(command: &ShellCommand) -> Vec<Word> {
    let code = inline_code(command).unwrap_or_default();
    let is_deleted = |it: &Literal| {
        let call = it.before.strip_suffix('(').map(last_name).unwrap_or_default();
        listed("rmtree rmSync rm_rf rm_r", call) && it.after.starts_with([')', ','])
    };
    string_literals(&code).filter(is_deleted).take(512).map(|it| Word::literal(it.text)).collect()
}

/// The folders of the submodules that are checked out in a work tree.
pub fn submodules(root: &Path) -> Vec<PathBuf> {
    let settings = fs::read_text(&root.join(".gitmodules")).unwrap_or_default();
    let pairs = settings.lines().filter_map(|line| line.split_once('='));
    let paths = pairs.filter(|(key, _)| key.trim() == "path").map(|(_, it)| root.join(it.trim()));
    paths.filter(|dir| dir.join(".git").exists()).collect()
}

fn last_name(code: &str) -> &str {
    code.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// Whether it changes the text that its files have, and does not write them anew.
pub fn edits_in_place(command: &ShellCommand) -> bool {
    let rewrites_what_it_reads =
        |code: String| code.contains("write") && (code.contains("read") || code.contains("load"));
    listed(SCRIPTED, &command.program)
        || listed("perl ruby", &command.program) && line_editor(command).is_some()
        || inline_code(command).is_some_and(rewrites_what_it_reads)
}

/// `cp -r a/. b`, `cp -rT a b` and `rsync -r a/ b` copy what the folder holds, and not the folder.
fn of_contents(
    command: &ShellCommand,
    (source, target): (PathBuf, Option<PathBuf>),
) -> (PathBuf, Option<PathBuf>) {
    let is_rsync = command.program == "rsync";
    let args = ArgList::parse(&command.args, if is_rsync { RSYNC_VALUED } else { "" });
    let typed = source.to_string_lossy().replace('\\', "/");
    let is_contents = match is_rsync {
        true => typed.ends_with('/') || typed.ends_with("/."),
        false => !args.has("-t") && (typed.ends_with("/.") || args.has("-T --no-target-directory")),
    };
    let folder = || args.operands.last()?.path(command.dir.as_deref());
    (source, if is_contents { target.and_then(|_| folder()) } else { target })
}

/// What a command does to files, apart from its redirections.
pub fn changes(command: &ShellCommand) -> Vec<FileEffect> {
    if let Some(git) = GitCall::of(command) {
        let plain = ShellCommand {
            program: git.subcommand.to_owned(),
            args: git.args.to_vec(),
            dir: git.dir,
            ..ShellCommand::default()
        };
        let only_index = ArgList::parse(git.args, "").has("--cached -n --dry-run");
        let acts = listed("rm mv", git.subcommand) && !only_index;
        return if acts { changes(&plain) } else { Vec::new() };
    }
    let args = ArgList::parse(&command.args, "");
    if let Some(copies) = copies(command) {
        let kind = if command.program == "mv" { Effect::MoveTo } else { Effect::CopyTo };
        let happens = |(_, target): &(PathBuf, Option<PathBuf>)| {
            !(args.has("-n --no-clobber") && target.as_ref().is_some_and(|it| it.exists()))
        };
        let copies = copies.into_iter().map(|copy| of_contents(command, copy)).filter(happens);
        return copies.map(|(path, target)| FileEffect { path, kind: kind(target) }).collect();
    }
    let each = |words: &[Word], kind: &dyn Fn() -> Effect| {
        let named = words.iter().filter(|word| word.found.is_none());
        let paths = named.flat_map(|word| command.paths(word));
        paths.map(|path| FileEffect { path, kind: kind() }).collect()
    };
    let operands: Vec<Word> = args.operands.iter().copied().cloned().collect();
    let rewritten = |(files, writes): (Vec<Word>, bool)| {
        if writes { each(&files, &|| Effect::Write(None)) } else { Vec::new() }
    };
    match command.program.as_str() {
        "rm" | "unlink" | "shred" | "trash" | "rimraf" => each(&operands, &|| Effect::Delete),
        "tee" | "sponge" => {
            let is_known = !command.input.is_empty() && command.input.iter().all(Word::is_known);
            let text = is_known.then(|| Word::join(&command.input, "\n") + "\n");
            let kind = if args.has("-a --append") { Effect::Append } else { Effect::Write };
            each(&operands, &|| kind(text.clone()))
        }
        "truncate" => {
            let args = ArgList::parse(&command.args, "-s -r --size --reference");
            let grows = args.values("-s --size").any(|size| size.text.starts_with(['+', '>']));
            let files = Vec::from_iter(args.operands.into_iter().cloned());
            each(&files, &|| if grows { Effect::Append(None) } else { Effect::Write(None) })
        }
        program @ ("curl" | "wget") => {
            let (output, others) = match program {
                "curl" => ("-o --output", "-H -X -d -u -w -A -F -b -e"),
                _ => ("-O --output-document", ""),
            };
            let args = ArgList::parse(&command.args, &format!("{output} {others}"));
            rewritten((args.values(output).filter(|it| it.text != "-").cloned().collect(), true))
        }
        "dd" => {
            let outputs = operands.iter().filter_map(|word| word.text.strip_prefix("of="));
            let appends = operands.iter().any(|word| word.text == "oflag=append");
            let kind = || if appends { Effect::Append(None) } else { Effect::Write(None) };
            each(&Vec::from_iter(outputs.map(Word::literal)), &kind)
        }
        "perl" | "ruby" if line_editor(command).is_some() => {
            rewritten((scripted(command).1, line_editor(command) == Some(true)))
        }
        program if listed(SCRIPTED, program) => {
            let (in_place, files) = scripted(command);
            rewritten((files, in_place))
        }
        _ => rewritten(files_in_code(command)),
    }
}
