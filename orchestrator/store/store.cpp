#include "orchestrator/store/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <rocksdb/db.h>
#include <rocksdb/utilities/checkpoint.h>
#include <unistd.h>

#include <future>
#include <map>
#include <utility>

#include "common/limits.h"
#include "common/overloaded.h"

namespace afresh {
namespace {

// Keys, with numbers in fixed-width hexadecimal so that they sort:
//   version                  the store's version, in decimal
//   log/RUN/N                LogEntry
//   state/counter            Record, as are all below
//   state/run/RUN/1-spec, /2-run, /3-batch, /4-recipe/N, /5-task/N, /6-lease/N, /7-tests/N
constexpr const char* version_key = "version";
constexpr const char* state_prefix = "state/";

constexpr std::size_t records_at_once = 512;
constexpr std::size_t max_page_entries = 1000;
constexpr std::size_t max_page_bytes = limits::mib;

std::string run_prefix(const RunId& run) {
  return fmt::format("{}run/{}/", state_prefix, run.text);
}

std::string log_prefix(const RunId& run) {
  return fmt::format("log/{}/", run.text);
}

std::string numbered(const std::string& prefix, std::uint64_t number) {
  return fmt::format("{}{:016x}", prefix, number);
}

std::string lease_key(const RunId& run, LeaseNumber number) {
  return numbered(run_prefix(run) + "6-lease/", static_cast<std::uint64_t>(number));
}

std::string key_of(const Record& record) {
  return std::visit(
      Overloaded{
          [](const LeaseCounter&) { return fmt::format("{}counter", state_prefix); },
          [](const SpecRecord& r) { return run_prefix(r.run) + "1-spec"; },
          [](const RunRecord& r) { return run_prefix(r.run) + "2-run"; },
          [](const BatchRecord& r) { return run_prefix(r.run) + "3-batch"; },
          [](const RecipeRecord& r) { return numbered(run_prefix(r.run) + "4-recipe/", r.number); },
          [](const TaskRecord& r) { return numbered(run_prefix(r.run) + "5-task/", r.number); },
          [](const LeaseRecord& r) { return lease_key(r.run, r.number); },
          [](const TestsRecord& r) { return numbered(run_prefix(r.run) + "7-tests/", r.number); },
      },
      record);
}

bool is_wanted(const ReadLog& request, const LogEntry& entry) {
  if (!request.task.empty() && entry.task != request.task) return false;
  const auto kind = entry.kind;
  if (kind == LogKind::mark) return request.marks;
  if (kind == LogKind::detail) return request.transcripts && request.details;
  return request.transcripts || kind <= LogKind::warning;
}

// The first key after all that start with a prefix ending in '/'.
std::string end_of(std::string prefix) {
  ++prefix.back();
  return prefix;
}

rocksdb::Options options() {
  rocksdb::Options chosen;
  // The default would silently drop every record after a damaged one.
  chosen.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  // Each local run has a store, so a small one must cost little disk and few threads.
  chosen.allow_fallocate = false;
  chosen.write_buffer_size = 16 * limits::mib;
  chosen.max_file_opening_threads = 1;
  chosen.keep_log_file_num = 1;
  chosen.stats_dump_period_sec = 0;
  chosen.stats_persist_period_sec = 0;
  return chosen;
}

void require(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

rocksdb::WriteOptions synced(bool sync = true) {
  rocksdb::WriteOptions chosen;
  chosen.sync = sync;
  return chosen;
}

std::unique_ptr<rocksdb::DB> open(const fs::path& folder, Store::Access access,
                                  const rocksdb::Options& chosen = options()) {
  rocksdb::DB* db = nullptr;
  require(access == Store::Access::read ? rocksdb::DB::OpenForReadOnly(chosen, folder, &db)
                                        : rocksdb::DB::Open(chosen, folder, &db));
  return std::unique_ptr<rocksdb::DB>(db);
}

std::vector<Record> next_records(rocksdb::Iterator& each) {
  std::vector<Record> records;
  records.reserve(records_at_once);
  for (; records.size() < records_at_once && each.Valid() && each.key().starts_with(state_prefix);
       each.Next()) {
    records.push_back(decode<Record>(each.value().ToStringView()));
  }
  require(each.status());
  return records;
}

// Made beside its place and then moved there, so a folder that exists was once a whole store.
void create(const fs::path& folder) {
  const auto draft = fs::path(folder).concat(".new");
  fs::remove_all(draft);
  auto chosen = options();
  chosen.create_if_missing = true;
  require(open(draft, Store::Access::write, chosen)
              ->Put(synced(), version_key, std::to_string(store_version)));
  fs::rename(draft, folder);
  ::fsync(Descriptor::open(folder.parent_path(), O_RDONLY).get());
}

}  // namespace

class Store::Database {
 public:
  explicit Database(fs::path where) : folder(std::move(where)) {}

  // Runs `work`, and turns any failure into a StoreError.
  template <class Work>
  auto guarded(std::string_view what, std::string_view advice, Work work) {
    try {
      return work();
    } catch (const StoreError&) {
      throw;
    } catch (const std::exception& error) {
      throw StoreError(
          fmt::format("the store in {} {}: {}. {}", folder.string(), what, error.what(), advice));
    }
  }

  [[nodiscard]] std::unique_ptr<rocksdb::Iterator> iterator() const {
    return std::unique_ptr<rocksdb::Iterator>(db->NewIterator({}));
  }

  void load(const std::function<void(Record)>& restore) const {
    std::string version;
    require(db->Get({}, version_key, &version));
    if (version != std::to_string(store_version)) {
      throw StoreError(
          fmt::format("the store in {} has version {}, and this afresh reads version "
                      "{}. Use the afresh that wrote it, or a later one.",
                      folder.string(), version, store_version));
    }
    rocksdb::ReadOptions once;
    once.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> each(db->NewIterator(once));
    each->Seek(state_prefix);
    // Reading takes about as long as restoring, so another thread keeps one step ahead.
    for (auto records = next_records(*each); !records.empty();) {
      const auto how =
          records.size() < records_at_once ? std::launch::deferred : std::launch::async;
      auto ahead = std::async(how, next_records, std::ref(*each));
      for (auto& record : records) restore(std::move(record));
      records = ahead.get();
    }
  }

  // Of what has been committed.
  std::uint64_t log_length(const RunId& run) {
    const auto [entry, unknown] = log_lengths.try_emplace(run, 0);
    if (unknown) {
      const auto prefix = log_prefix(run);
      const auto last = iterator();
      last->SeekForPrev(end_of(prefix));
      require(last->status());
      if (last->Valid() && last->key().starts_with(prefix)) {
        entry->second = std::stoull(last->key().ToString().substr(prefix.size()), nullptr, 16) + 1;
      }
    }
    return entry->second;
  }

  std::string next_log_key(const RunId& run) {
    auto& length = staged_log_lengths.try_emplace(run, log_length(run)).first->second;
    return numbered(log_prefix(run), length++);
  }

  fs::path folder;
  std::unique_ptr<rocksdb::DB> db;
  rocksdb::WriteBatch batch;
  bool must_sync = false;
  bool forgets = false;
  std::map<RunId, std::uint64_t> log_lengths;
  std::map<RunId, std::uint64_t> staged_log_lengths;
};

namespace {

constexpr std::string_view damage_advice =
    "It was left as it is; restore a backup, or move it away.";
constexpr std::string_view write_advice =
    "Nothing that had finished is lost: make room on the disk, then go on.";

}  // namespace

Store::Store(fs::path folder, Access access, const std::function<void(Record)>& restore)
    : database_(std::make_unique<Database>(std::move(folder))) {
  auto& self = *database_;
  if (access == Access::read || fs::exists(self.folder)) {
    // Opening to write rewrites files, so the whole store is read without that first.
    self.guarded("is damaged", damage_advice, [&] {
      self.db = open(self.folder, Access::read);
      self.load(restore);
    });
  }
  if (access == Access::read) return;
  self.guarded("cannot be written", write_advice, [&] {
    if (!self.db) create(self.folder);
    self.db.reset();
    self.db = open(self.folder, Access::write);
  });
}

Store::~Store() = default;

void Store::stage(const Outcome& outcome) {
  auto& self = *database_;
  self.guarded("cannot be written", write_advice, [&] {
    for (const auto& run : outcome.forgotten) {
      for (const auto& prefix : {run_prefix(run), log_prefix(run)}) {
        require(self.batch.DeleteRange(prefix, end_of(prefix)));
      }
      self.staged_log_lengths[run] = 0;
      self.forgets = true;
    }
    const auto put = [&](const Record& record) {
      require(self.batch.Put(key_of(record), encode(record)));
    };
    for (const auto* task : outcome.new_tasks) put(*task);
    for (const auto& record : outcome.records) put(record);
    for (const auto& ended : outcome.ended_leases) {
      require(self.batch.Delete(lease_key(ended.run, ended.number)));
    }
    for (const auto& [run, entry] : outcome.log) {
      require(self.batch.Put(self.next_log_key(run), encode(entry)));
    }
  });
  self.must_sync = self.must_sync || !outcome.new_tasks.empty() || !outcome.records.empty() ||
                   !outcome.ended_leases.empty() || !outcome.forgotten.empty();
}

void Store::commit() {
  auto& self = *database_;
  if (self.batch.Count() == 0) return;
  self.guarded("cannot be written", write_advice, [&] {
    require(self.db->Write(synced(std::exchange(self.must_sync, false)), &self.batch));
  });
  if (std::exchange(self.forgets, false)) {
    // What was deleted stays in memory and in the write-ahead log until then. It can be put off.
    rocksdb::FlushOptions meanwhile;
    meanwhile.wait = false;
    meanwhile.allow_write_stall = true;
    self.db->Flush(meanwhile).PermitUncheckedError();
  }
  // Clear() would keep the memory of the largest batch for good.
  const auto written = std::exchange(self.batch, rocksdb::WriteBatch());
  for (const auto& [run, length] : std::exchange(self.staged_log_lengths, {})) {
    self.log_lengths[run] = length;
  }
}

LogPage Store::read_log(const ReadLog& request) {
  auto& self = *database_;
  return self.guarded("is damaged", damage_advice, [&] {
    const auto length = self.log_length(request.run);
    LogPage page{.next = std::min(request.from, length)};
    if (page.next == length) return page;
    const auto last = std::min(length, page.next + max_page_entries);
    const auto each = self.iterator();
    each->Seek(numbered(log_prefix(request.run), page.next));
    for (std::size_t bytes = 0; page.next < last && bytes < max_page_bytes;
         ++page.next, each->Next()) {
      require(each->Valid() ? rocksdb::Status::OK() : rocksdb::Status::Corruption("log cut short"));
      auto entry = decode<LogEntry>(each->value().ToStringView());
      bytes += entry.text.size();
      entry.position = page.next;
      if (is_wanted(request, entry)) page.entries.push_back(std::move(entry));
    }
    page.more = page.next < length;
    return page;
  });
}

void Store::checkpoint(const fs::path& folder) {
  database_->guarded("cannot be copied", "Check the backup's folder and its free space.", [&] {
    rocksdb::Checkpoint* made = nullptr;
    require(rocksdb::Checkpoint::Create(database_->db.get(), &made));
    require(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(folder));
  });
}

}  // namespace afresh
