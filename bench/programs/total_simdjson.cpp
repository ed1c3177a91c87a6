/* Totals a Chrome trace's spans by name with simdjson On-Demand, and prints their count. */
#include <simdjson.h>

#include <cstdio>
#include <string>
#include <unordered_map>

struct Total {
    uint64_t count = 0;
    double microseconds = 0;
};

static uint64_t total_by_name(const char *path)
{
    simdjson::padded_string text = simdjson::padded_string::load(path);
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document trace = parser.iterate(text);
    std::unordered_map<std::string_view, Total> totals;
    for (simdjson::ondemand::object event : trace["traceEvents"]) {
        std::string_view phase, name;
        double duration = -1;
        for (simdjson::ondemand::field field : event) {
            if (field.key() == "ph")
                phase = field.value();
            else if (field.key() == "name")
                name = field.value();
            else if (field.key() == "dur")
                duration = field.value();
        }
        if (phase == "X" && duration >= 0) {
            Total &total = totals[name];
            total.count++;
            total.microseconds += duration;
        }
    }
    uint64_t spans = 0;
    for (const auto &entry : totals)
        spans += entry.second.count;
    return spans;
}

int main(int argc, char **argv)
{
    std::printf("%llu\n", static_cast<unsigned long long>(argc > 1 ? total_by_name(argv[1]) : 0));
}
