// Replaces two functions of version 2.0.0's thread pools. The loader finds the shim's first.

#include <dlfcn.h>

#include <vector>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

// The wheel exports these classes, but has no headers for them.
#pragma GCC visibility push(default)
namespace mindspore {
struct ActorBase {
  void Run();
};
struct ActorThreadPool {
  void PushActorToQueue(ActorBase *actor);
};
struct ThreadPool {
  virtual ~ThreadPool();
};
enum BindMode : int;
namespace lite {
struct ThreadPoolReuseManager {
  void RetrieveThreadPool(size_t, size_t, size_t, BindMode, const std::vector<int> &, ThreadPool *);
};
}  // namespace lite
}  // namespace mindspore
#pragma GCC visibility pop

// The runtime keeps a closed model's threads for the next model. In a forked child they do not
// exist, and that model would wait for them for ever.
void mindspore::lite::ThreadPoolReuseManager::RetrieveThreadPool(size_t, size_t, size_t, BindMode,
                                                                 const std::vector<int> &,
                                                                 ThreadPool *pool) {
  delete pool;
}

// The runtime hands every run to a thread of its own and sleeps until it answers, even if it is
// to use one thread. That takes several times as long as a small model. While a `RunHere` exists,
// the calling thread does that thread's work instead, in the same order.
class RunHere {
 public:
  static inline thread_local RunHere *current = nullptr;

  RunHere() {
    current = this;
#ifdef __x86_64__
    // The runtime's threads treat subnormal numbers as zero.
    _mm_setcsr(float_mode_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
  }

  ~RunHere() {
    current = outer_;
#ifdef __x86_64__
    _mm_setcsr(float_mode_);
#endif
  }

  // An actor that another one wakes waits until that one is done.
  void run(mindspore::ActorBase *actor) {
    ready_.push_back(actor);
    if (ready_.size() > 1) return;
    for (; !ready_.empty(); ready_.erase(ready_.begin())) ready_.front()->Run();
  }

 private:
  RunHere *outer_ = current;
  std::vector<mindspore::ActorBase *> ready_;
#ifdef __x86_64__
  unsigned float_mode_ = _mm_getcsr();
#endif
};

void mindspore::ActorThreadPool::PushActorToQueue(ActorBase *actor) {
  static const auto push = reinterpret_cast<void (*)(ActorThreadPool *, ActorBase *)>(
      dlsym(RTLD_NEXT, "_ZN9mindspore15ActorThreadPool16PushActorToQueueEPNS_9ActorBaseE"));
  RunHere::current ? RunHere::current->run(actor) : push(this, actor);
}
