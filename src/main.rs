fn main() -> std::process::ExitCode {
    swarm_review::cli::main().into()
}
