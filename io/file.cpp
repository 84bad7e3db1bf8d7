#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>

#include "io/error.hpp"
#include "io/format.hpp"

namespace truevec::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to(const char* verb, const std::string& path) {
  const char* const cause = std::strerror(errno);
  fail(path, ": cannot ", verb, ": ", cause);
}

bool is_stdout(const struct stat& file) {
  struct stat out {};
  return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

/// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return fs::absolute(path);
}

std::string draft_name(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / concat(".truevec-", std::hex, random(), random());
}

std::string proc_path(const Descriptor& descriptor) {
  return concat("/proc/self/fd/", descriptor.get());
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

InputFile::InputFile(std::string path)
    : path_(std::move(path)),
      descriptor_(path_ == standard_stream ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!descriptor_ && errno == ENOENT) fail(path_, ": the file does not exist");
  if (!descriptor_) fail_to("read", path_);
}

std::size_t InputFile::size() const {
  struct stat status {};
  if (fstat(descriptor_.get(), &status) != 0) fail_to("read", path_);
  if (!S_ISREG(status.st_mode)) fail(path_, ": cannot read: it is not a regular file");
  return status.st_size;
}

void InputFile::read(std::size_t offset, std::size_t bytes, void* out) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = pread(descriptor_.get(), static_cast<char*>(out) + done, bytes - done,
                              static_cast<off_t>(offset + done));
    if (got == 0) fail(path_, ": the file was truncated while it was being read");
    if (got < 0 && errno != EINTR) fail_to("read", path_);
    if (got > 0) done += got;
  }
}

std::string InputFile::read_all() {
  std::string text;
  if (struct stat status{}; fstat(descriptor_.get(), &status) == 0) text.reserve(status.st_size);
  char block[1 << 16];
  while (const ssize_t got = ::read(descriptor_.get(), block, sizeof block)) {
    if (got < 0 && errno != EINTR) fail_to("read", path_);
    if (got > 0) text.append(block, got);
  }
  return text;
}

TemporaryFile::TemporaryFile() {
  const char* const chosen = std::getenv("TMPDIR");
  folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string name = folder_ + "/truevec-XXXXXX";
  descriptor_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!descriptor_) fail_to_write();
  unlink(name.c_str());
}

void TemporaryFile::write(std::size_t offset, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = pwrite(descriptor_.get(), bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) fail_to_write();
    if (written > 0) done += written;
  }
}

void TemporaryFile::fail_to_write() const {
  fail_to("write a temporary file (TMPDIR names another folder)", folder_);
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat old {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (path_ == standard_output || path_ == standard_stream || (exists && is_stdout(old))) {
    // Sharing the descriptor's position keeps `>>`, and whatever else is printed, in order.
    std::fflush(stdout);
    descriptor_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    check(exists ? access(path_.c_str(), W_OK) == 0 : errno == ENOENT);
    target_ = follow_links(path_);
    open_draft();
    // Some file systems have no permissions to set, which is no reason to lose the result.
    if (exists && descriptor_) fchmod(descriptor_.get(), old.st_mode & 0777);
  }
  check(static_cast<bool>(descriptor_));
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

// A draft without a name vanishes with the process, even a killed one. Not every file system has
// those, NFS for one, and naming it later takes /proc.
void OutputFile::open_draft() {
  const fs::path folder = fs::path(target_).parent_path();
  descriptor_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (descriptor_ && access(proc_path(descriptor_).c_str(), F_OK) == 0) return;
  if (!fs::is_directory(folder)) fail(path_, ": cannot write: its folder does not exist");
  draft_ = draft_name(target_);
  descriptor_ = Descriptor(open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_.get(), bytes.data(), bytes.size());
    check(written >= 0 || errno == EINTR);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (target_.empty()) return;
  check(fsync(descriptor_.get()) == 0);
  if (draft_.empty()) {
    draft_ = draft_name(target_);
    check(linkat(AT_FDCWD, proc_path(descriptor_).c_str(), AT_FDCWD, draft_.c_str(),
                 AT_SYMLINK_FOLLOW) == 0);
  }
  check(std::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) fail_to("write", path_);
}

std::vector<std::string> split_paths(const std::string& list) {
  if (access(list.c_str(), F_OK) == 0) return {list};
  std::vector<std::string> paths;
  std::istringstream parts(list);
  for (std::string path; std::getline(parts, path, ',');) paths.push_back(path);
  return paths;
}

}  // namespace truevec::io
