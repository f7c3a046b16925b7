//! The daemons of build tools, which outlive a gate since later builds reuse them.

/// What shows in their command lines.
const SIGNS: [&str; 9] = [
    "GradleDaemon",
    "KotlinCompileDaemon",
    "org.mvndaemon.mvnd.daemon",
    "--detach-stdio",
    "A-server.jar",
    "/nodemode:",
    "VBCSCompiler",
    "nx/src/daemon/server",
    "sccache",
];

pub fn is_build_daemon(command_line: &str) -> bool {
    let line = command_line.replace('\\', "/");
    SIGNS.iter().any(|sign| line.contains(sign))
}
