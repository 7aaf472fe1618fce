// Shortest routes across a grid of streets. Most of the work happens inside the standard library's
// templates, on behalf of Router::relax and Router::distance.
#include <cstdio>
#include <functional>
#include <map>
#include <queue>
#include <utility>
#include <vector>

namespace city
{
constexpr int size = 200;
using Corner = std::pair<int, int>;

class Traffic
{
  public:
    virtual ~Traffic() = default;
    virtual int minutes(Corner to) const = 0;
};

class Night : public Traffic
{
  public:
    int minutes(Corner) const override
    {
        return 1;
    }
};

class RushHour : public Traffic
{
  public:
    int minutes(Corner to) const override
    {
        return 1 + (to.first * 7 + to.second * 13) % 9;
    }
};

class Router
{
  public:
    explicit Router(const Traffic &traffic) : traffic(traffic)
    {
    }
    int distance(Corner from, Corner to);

  private:
    using Visit = std::pair<int, Corner>;
    void relax(Corner corner, int minutes);

    const Traffic &traffic;
    std::map<Corner, int> best;
    std::priority_queue<Visit, std::vector<Visit>, std::greater<>> queue;
};

void Router::relax(Corner corner, int minutes)
{
    auto [place, is_new] = best.try_emplace(corner, minutes);
    if (is_new || minutes < place->second) {
        place->second = minutes;
        queue.emplace(minutes, corner);
    }
}

int Router::distance(Corner from, Corner to)
{
    relax(from, 0);
    while (queue.top().second != to) {
        auto [minutes, corner] = queue.top();
        auto [x, y] = corner;
        queue.pop();
        for (Corner next : {Corner{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}})
            if (next.first >= 0 && next.first < size && next.second >= 0 && next.second < size)
                relax(next, minutes + traffic.minutes(next));
    }
    return queue.top().first;
}

int commute(const Traffic &traffic, int trips)
{
    int minutes = 0;
    for (int trip = 0; trip < trips; trip++)
        minutes += Router(traffic).distance({0, trip}, {size - 1, size - 1});
    return minutes / trips;
}
} // namespace city

int main()
{
    std::printf("%d minutes at night\n", city::commute(city::Night(), 30));
    std::printf("%d minutes in the rush hour\n", city::commute(city::RushHour(), 60));
}
