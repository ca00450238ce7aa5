#include "tune/hard_texts.hpp"

#include "support/json.hpp"

namespace mlrace {

Strings hard_texts(int max_tokens) {
  std::string endless;
  for (int word = 0; word < max_tokens; word += 2) endless += "It goes on. ";
  return {"Zoë ordered crème brûlée in São Paulo, naïvely.",
          "A cafe\u0301 with its accent written apart",
          "We loved it ❤️ 😀 and then 👍🏽",
          "北京欢迎你。東京タワーと서울",
          "Пётр уехал в Москву, και η Αθήνα περιμένει",
          "  Tabs\tand\nlines,\u00a0and   runs of spaces  ",
          "DON'T pay $5.00 at example.org — “ever”…",
          "ΟΔΟΣ οδός, 5 µm, Straße, İstanbul, 人々",
          "A bro\ufffdken, soft\u00adly\u200b hidden\u2028line\u3000end",
          endless,
          "?",
          ""};
}

EncodedData encode_hard_texts(const Checkpoint& checkpoint, bool in_pairs, const Case& spec,
                              const SetupContext& setup, PythonPool& pythons) {
  constexpr int kUsualLimit = 512;
  std::string lines;
  for (const std::string& text :
       hard_texts(spec.seq.value_or(checkpoint.signature.max_tokens.value_or(kUsualLimit)))) {
    // A decoder's tokenizer adds no token to an empty text, and then neither has an answer.
    if (text.empty() && checkpoint.signature.family == Family::decoder) continue;
    lines += dump_json({{"first", "What is this?"}, {"text", text}}) + '\n';
  }
  const Scratch scratch(setup.paths.scratch);
  const Path file = scratch.folder() / "texts.jsonl";
  write_file(file, lines);

  Plan plan = setup.plan;
  plan.contenders.clear();  // So that no example is set apart for them.
  plan.data = {.name = "mlrace's own texts",
               .input_columns = in_pairs ? Strings{"first", "text"} : Strings{"text"}};
  SetupContext own{plan, setup.catalogue, setup.paths, setup.cache, setup.progress, setup.launcher};
  own.ships = true;
  return encode_data({{file}}, checkpoint, spec.seq, own, pythons);
}

}  // namespace mlrace
