fn main() {
    // With MinGW it would ask for Node's library, although the module finds Node's functions as it loads.
    if !std::env::var("TARGET").is_ok_and(|target| target.ends_with("windows-gnu")) {
        napi_build::setup();
    }
}
