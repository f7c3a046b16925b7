fn main() -> std::process::ExitCode {
    editgate::main()
}
