fn main() -> std::process::ExitCode {
    bootdrift::run()
}
