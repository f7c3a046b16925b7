//! Desktop notifications, through the system's own program. The text is never part of a script.

use std::time::Duration;

use super::process::{Exit, Job};
use crate::base::model::Deadline;

/// A notification service that is slower than this counts as absent.
const WAIT: Duration = Duration::from_secs(4);

const APPLE_SCRIPT: [&str; 3] =
    ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

/// Windows shows a toast only for a registered application, so this borrows PowerShell's id.
const TOAST_SCRIPT: &str = "\
    $manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, \
        ContentType = WindowsRuntime]; \
    $toast = $manager::GetTemplateContent('ToastText02'); \
    $lines = $toast.GetElementsByTagName('text'); \
    [void]$lines.Item(0).AppendChild($toast.CreateTextNode($env:EDITGATE_TITLE)); \
    [void]$lines.Item(1).AppendChild($toast.CreateTextNode($env:EDITGATE_BODY)); \
    $id = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe'; \
    $manager::CreateToastNotifier($id).Show([Windows.UI.Notifications.ToastNotification]::new($toast))";

/// Whether the notification was handed to a desktop. `title` must not start with a dash.
pub fn notify(title: &str, body: &str, deadline: Deadline) -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    // The desktop of a machine that is reached over SSH is not the one that the person sees.
    if is_set("SSH_CONNECTION") {
        return false;
    }
    let deadline = deadline.within(WAIT);
    let succeeds = |job: Job| job.run(deadline).is_ok_and(|output| output.exit == Exit::Code(0));
    if cfg!(windows) {
        // Not waited for: PowerShell alone can take seconds to start.
        toast(title, body).is_some_and(|job| job.detach().is_ok())
    } else if cfg!(target_os = "macos") {
        osascript(title, body).is_some_and(succeeds)
    } else {
        let markup = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        ["DBUS_SESSION_BUS_ADDRESS", "WAYLAND_DISPLAY", "DISPLAY"].into_iter().any(is_set)
            && notify_send(title, &markup).or_else(|| gdbus(title, &markup)).is_some_and(succeeds)
    }
}

fn job(program: &str) -> Option<Job> {
    Some(Job::new(which::which(program).ok()?, &std::env::temp_dir()))
}

fn notify_send(title: &str, markup: &str) -> Option<Job> {
    // It expands backslash escapes in the body.
    let body = markup.replace('\\', r"\\");
    Some(job("notify-send")?.args(["--app-name=editgate", "--", title, &body]))
}

fn gdbus(title: &str, markup: &str) -> Option<Job> {
    // It reads each argument as a GVariant literal.
    let literal = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    let call = job("gdbus")?
        .args(["call", "--session", "--dest", "org.freedesktop.Notifications"])
        .args(["--object-path", "/org/freedesktop/Notifications"])
        .args(["--method", "org.freedesktop.Notifications.Notify"])
        .args(["'editgate'", "uint32 0", "''", &literal(title), &literal(markup)]);
    Some(call.args(["@as []", "@a{sv} {}", "int32 -1"]))
}

fn osascript(title: &str, body: &str) -> Option<Job> {
    let script = APPLE_SCRIPT.into_iter().flat_map(|line| ["-e", line]);
    Some(job("osascript")?.args(script).args(["--", title, body]))
}

fn toast(title: &str, body: &str) -> Option<Job> {
    let job = job("powershell")?.args(["-NoProfile", "-NonInteractive", "-Command", TOAST_SCRIPT]);
    Some(job.env("EDITGATE_TITLE", title).env("EDITGATE_BODY", body))
}
