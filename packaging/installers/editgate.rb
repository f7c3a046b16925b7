# For a Homebrew tap, as Formula/editgate.rb.
class Editgate < Formula
  desc "Hook for coding agents that formats each edit and runs the tests"
  version "@VERSION@"
  license any_of: ["MIT", "Apache-2.0"]

  on_macos do
    depends_on macos: :ventura

    on_arm do
      url "@URL@/editgate-@VERSION@-aarch64-apple-darwin.tar.gz"
      sha256 "@aarch64-apple-darwin@"
    end
    on_intel do
      url "@URL@/editgate-@VERSION@-x86_64-apple-darwin.tar.gz"
      sha256 "@x86_64-apple-darwin@"
    end
  end

  on_linux do
    on_arm do
      url "@URL@/editgate-@VERSION@-aarch64-unknown-linux-musl.tar.gz"
      sha256 "@aarch64-unknown-linux-musl@"
    end
    on_intel do
      url "@URL@/editgate-@VERSION@-x86_64-unknown-linux-musl.tar.gz"
      sha256 "@x86_64-unknown-linux-musl@"
    end
  end

  def install
    bin.install "editgate"
    man1.install "editgate.1"
    bash_completion.install "completions/editgate.bash" => "editgate"
    fish_completion.install "completions/editgate.fish"
    zsh_completion.install "completions/_editgate"
  end

  test do
    assert_equal "editgate #{version}", shell_output("#{bin}/editgate --version").strip
  end
end
