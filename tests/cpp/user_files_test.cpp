#include <csignal>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "provision/scratch.hpp"
#include "support/line_reader.hpp"
#include "tune/draft_folder.hpp"

namespace mlrace {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class UserFiles : public testing::Test {
 protected:
  [[nodiscard]] const Path& folder() const { return scratch_.folder(); }

  [[nodiscard]] Strings lines_in(const std::string& content) const {
    write_file(folder() / "lines.txt", content);
    Strings found;
    for (LineReader lines(folder() / "lines.txt"); auto line = lines.next();)
      found.push_back(std::move(*line));
    return found;
  }

 private:
  Scratch scratch_{Path(testing::TempDir()) / fmt::format("mlrace-tests-{}", getuid())};
};

TEST_F(UserFiles, LineEndsInAnyOfThreeWays) {
  EXPECT_THAT(lines_in("\xEF\xBB\xBF a \r\nb\rc\n\n\r\nd"),
              ElementsAre(" a ", "b", "c", "", "", "d"));
  EXPECT_THAT(lines_in("a\r\n"), ElementsAre("a"));
  // The two bytes of this line's end arrive apart.
  EXPECT_EQ(lines_in(std::string(64 * kKiB - 1, 'a') + "\r\nb").size(), 2);
  EXPECT_THROW(static_cast<void>(lines_in(std::string("\xFF\xFE"
                                                      "a\0",
                                                      4))),
               InputError);
}

TEST_F(UserFiles, OverlongLineCostsNoLaterOne) {
  const Strings lines =
      lines_in("a\n" + std::string(LineReader::kLongestLine + 99'999, 'b') + "\nc");
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[1].size(), LineReader::kLongestLine + 1);
  EXPECT_EQ(lines[2], "c");
}

TEST_F(UserFiles, KillWhileAFolderIsReplacedLeavesOneVersionWhole) {
  constexpr int kFiles = 20;
  const Path target = folder() / "bundle";
  const auto replace = [&](int version) {
    DraftFolder draft(target);
    for (int file = 0; file < kFiles; ++file)
      write_file(draft.path() / std::to_string(file), std::to_string(version));
    draft.commit();
  };
  replace(0);
  for (int attempt = 0; attempt < 100; ++attempt) {
    const pid_t writer = fork();
    ASSERT_GE(writer, 0);
    if (writer == 0) {
      for (int version = 1;; ++version) replace(version);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(1000 + 37 * attempt));
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    ASSERT_EQ(files_in(target).size(), kFiles);
    for (const std::string& name : files_in(target))
      ASSERT_EQ(read_text_file(target / name), read_text_file(target / "0"));
  }
}

TEST_F(UserFiles, DraftFollowsALinkAndLeavesNothingBehind) {
  fs::create_directory(folder() / "real");
  fs::create_directory_symlink("real", folder() / "link");
  {
    DraftFolder draft(folder() / "link/");
    write_file(draft.path() / "new", "");
    draft.commit();
  }
  EXPECT_THAT(files_in(folder() / "real"), ElementsAre("new"));
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder())), 2);
  EXPECT_FALSE(DraftFolder::can_replace(fs::current_path()));
  EXPECT_FALSE(DraftFolder::can_replace("/proc"));
}

}  // namespace
}  // namespace mlrace
