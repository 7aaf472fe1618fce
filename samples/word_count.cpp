// Counts the words of a made-up text, leaving out the commonest ones. One line makes it slow.
#include <cstdio>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

using WordSet = std::set<std::string>;

static std::vector<std::string> make_text(int length)
{
    std::vector<std::string> words;
    unsigned state = 1;
    for (int i = 0; i < length; i++) {
        state = state * 1103515245 + 12345;
        words.push_back("word" + std::to_string((state >> 16) % 5000));
    }
    return words;
}

struct Counter {
    WordSet stop_words;
    std::unordered_map<std::string, int> counts;

    const WordSet &ignored() const
    {
        return stop_words;
    }

    void add(const std::string &word)
    {
        auto skipped = ignored();
        if (!skipped.count(word))
            counts[word]++;
    }
};

int main()
{
    Counter counter;
    for (int i = 0; i < 100; i++)
        counter.stop_words.insert("word" + std::to_string(i));
    for (const std::string &word : make_text(500000))
        counter.add(word);
    std::printf("%zu different words\n", counter.counts.size());
}
