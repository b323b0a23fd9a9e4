# `packaging/build homebrew` fills in the source's address and checksum.
class Stage < Formula
  desc "Move research data to and from clusters, and back it up"
  url "@URL@"
  sha256 "@SHA256@"
  license "MIT"

  depends_on "cli11" => :build
  depends_on "cmake" => :build
  depends_on "ninja" => :build
  depends_on "nlohmann-json" => :build
  depends_on "pkgconf" => :build
  depends_on "curl"
  depends_on "fmt"
  depends_on "libarchive"
  depends_on "libssh"
  depends_on "openssl@3"
  depends_on "pugixml"
  depends_on "spdlog"
  depends_on "tomlplusplus"
  depends_on "utf8proc"
  depends_on "xxhash"
  depends_on "zstd"

  uses_from_macos "zlib"

  def install
    system "cmake", "-S", ".", "-B", "build", "-G", "Ninja", *std_cmake_args, "-DBUILD_TESTING=OFF"
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
    bash_completion.install share/"bash-completion/completions/stage"
  end

  test do
    (testpath/"data/file").write "sample"
    system bin/"stage", "backup", "data", "saved"
    system bin/"stage", "restore", "saved", "copy"
    assert_equal "sample", (testpath/"copy/file").read
  end
end
