//! Reads a command line within limits of size and time.

use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use super::marks;
use super::script::{ShellScript, Unread, UnreadCause};
use super::walk::Walker;
use crate::base::model::text::plain_lines;
use crate::base::model::{ShellCall, ShellKind};

/// In bytes, here-documents included.
const SIZE_LIMIT: usize = 1 << 20;

/// The limits of `skim` keep the parser far from both of these.
const PARSER_STACK: usize = 64 << 20;
pub const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Follows a command that starts in `cwd`.
pub fn read(call: &ShellCall, cwd: &Path) -> ShellScript {
    let unread = |cause| ShellScript {
        unread: vec![Unread { text: call.command.clone(), cause }],
        ..ShellScript::default()
    };
    if call.command.len() > SIZE_LIMIT {
        return unread(UnreadCause::TooLong);
    }
    let text = plain_lines(&call.command);
    let (kind, cwd) = (call.kind, cwd.to_owned());
    let (sender, receiver) = std::sync::mpsc::channel();
    // On its own thread, since brush-parser backtracks and panics on some input, such as a huge
    // descriptor number. A thread that fails to start or to finish leaves the command unread.
    let _ = std::thread::Builder::new().stack_size(PARSER_STACK).spawn(move || {
        let mut walker = Walker::new(cwd);
        let output = match kind {
            ShellKind::Posix => walker.source(&text, &[]),
            ShellKind::PowerShell => walker.powershell(&text),
        };
        walker.script.printed_secrets = marks::secret_names(&output);
        let _ = sender.send(walker.finish(text));
    });
    receiver.recv_timeout(TIME_LIMIT).unwrap_or_else(|error| match error {
        RecvTimeoutError::Timeout => unread(UnreadCause::TooSlow),
        RecvTimeoutError::Disconnected => unread(UnreadCause::Malformed),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Without the thread, so that a panic or a blow-up shows.
    #[test]
    fn no_text_makes_a_parser_panic_or_run_away() {
        let parts: Vec<&str> =
            "$(~)~(~((~))~${~}~{ ~ }~{~,~[~]~[[ ~ ]]~\"~'~`~\\~<<~<<-~<<<~E~\n~\nE\n~ ~ ~;~\
            |~&&~&~>~<~2>&1~#~$~$'~a~a=~$a~é~*~if ~then ~fi~for a in ~do ~done~case ~ in ~;;~esac~\
            f()~f ~eval ~sh -c ~xargs ~find ~-exec ~env -S ~cd ~echo ~@'~'@~<#~sudo ~-"
                .split('~')
                .collect();
        let mut random = fastrand::Rng::with_seed(6);
        let mut commands = 0;
        for _ in 0..20_000 {
            let length = random.usize(1..14);
            let text: String = (0..length).map(|_| parts[random.usize(..parts.len())]).collect();
            let mut walker = Walker::new("/nowhere".into());
            walker.source(&text, &[]);
            walker.powershell(&text);
            crate::base::shell::line::commands(&text);
            commands += walker.finish(text).commands.len();
        }
        assert!(commands > 10_000);
    }
}
