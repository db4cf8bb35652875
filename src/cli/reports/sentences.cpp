#include "sentences.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <map>

namespace git_sandbox {

namespace {

/// By kind, or by its case alone. The facts are numbered from 0.
const std::map<std::string, std::string> sentences{
    {"/as-written", "{0}"},
    {"/changed", "{0}"},
    {"/commands", "{0}: {1}"},
    {"/deleted", "{0}, and was deleted"},
    {"/unreadable", "{0}, and it cannot be read"},
    {"runs-on-host/symlink", "is a symlink in the place of a folder that your tools run code from"},
    {"runs-on-host/plant", "is something that your git would run, or wait on"},
    {"runs-on-host/guarded", "is run by your git, or read as its config"},
    {"runs-on-host/on-path", "is a program in a folder on your PATH"},
    {"runs-on-host/guard-deleted", "is run by your git, or read as its config, and was deleted"},
    {"left-inside/unread", "could not be read in the sandbox, so it is not in the result"},
    {"left-inside/special", "is a socket, a FIFO or a device, and stays in the sandbox"},
    {"left-inside/lent", "was only lent to the agent, so your file is as it was"},
    {"left-inside/large",
     "stays in the sandbox, since there is no room for its {0}; `git sandbox keep {1} -- PATH` brings it here"},
    {"left-out/commits", "has a new commit of yours with a secret, so the agent did not get your commits"},
    {"left-out", "has a secret that no mask can hide, so the agent did not get your edit"},
    {"ignored-file/lost", "is ignored by git, and was deleted; git cannot bring it back"},
    {"ignored-file/output", "is in run.outputs, and comes with a keep or a commit: {0} built"},
    {"mask-edited/held", "has a secret, and the agent's edit to its mask would be merged into your file"},
    {"mask-edited/removed", "has a secret, so it stays where it is, though the agent moved or deleted its mask"},
    {"mask-edited/copied", "is a copy of a mask, and stays in the sandbox"},
    {"your-work/meanwhile", "has edits of yours that the agent went on from, which are shown as its own"},
    {"secret", "had a secret on line {1} ({0})"},
    {"secret/added", "has a secret on line {1} ({0})"},
    {"invisible-characters", "has invisible or bidirectional characters, first on line {0}"},
    {"invisible-characters/name", "has an invisible or bidirectional character in its name"},
    {"setuid", "is setuid or setgid"},
    {"symlink", "is a symlink that leaves the work tree, to {0}"},
    {"new-registry", "takes packages from a new registry, {0}"},
    {"unreadable-manifest", "cannot be read, so its dependencies were not checked: {0}"},
    {"unreadable-manifest/program", "is a program, or binary, so what it installs and runs cannot all be read from it"},
    {"unreadable", "cannot be read, so it was not reviewed"},
    {"not-reviewed", "could not be reviewed: {0}"},
    {"special-file", "is a socket or a device"},
    {"ignored-file", "is ignored by git, and was {0}"},
    {"ignored-file/build", "is ignored build output or dependencies, in which {0} changed"},
    {"newly-ignored", "is hidden from `git status` by an ignore rule that this run wrote"},
    {"mask-edited",
     "the agent edited its mask, and your file is unchanged; `git sandbox diff {0} --ignored` shows the edit"},
    {"foreign-owner", "was left owned by another user, such as root"},
    {"foreign-owner/setuid", "was left setuid, and owned by another user, such as root"},
    {"foreign-owner/still", "{0} still belong to another user: {1}"},
    {"set-aside/repository",
     "set aside: a new repository, whose config and hooks git would run; `git sandbox restore {0}` puts it back"},
    {"set-aside/bare-repository",
     "set aside: it makes its folder a bare repository, whose config git would run; `git sandbox restore {0}` puts it back"},
    {"set-aside/guarded", "set aside: git runs it, or reads it as config; `git sandbox restore {0}` puts it back"},
    {"set-aside/blocks-git",
     "set aside: a FIFO or a link, on which git could wait for ever; `git sandbox restore {0}` puts it back"},
    {"set-aside/failed", "could not be set aside, so run no git there before you have removed it: {0}"},
    {"commits-withheld", "the agent's commits were not imported: {0}. Its git directory is kept in {1}"},
    {"worktree/lost", "is a worktree of the agent's whose uncommitted files went with the container"},
    {"worktree/unread", "is a worktree of the agent's that could not be reviewed: {0}. Its files are kept in {1}"},
    {"only-in-commits", "is changed in the agent's commits on {0}, and not in the work tree"},
    {"only-in-commits/lines", "has lines that the diff does not show"},
    {"your-work", "was your own uncommitted work, and the agent's commits hold it"},
    {"earlier-work", "was left uncommitted by an earlier run, and the agent's commits hold it"},
    {"your-work/between", "has edits of yours between the runs, in the same lines, which are shown as theirs"},
    {"stopped/hangup", "stopped: the terminal was closed"},
    {"stopped/signal", "stopped: git-sandbox was told to end"},
    {"stopped/request", "stopped: by `git sandbox stop`"},
    {"stopped/timeout", "stopped: the timeout of {0} was reached (--timeout)"},
    {"stopped/tokens", "stopped: {0} tokens are spent, of {1} (--max-tokens)"},
    {"stopped/uncounted", "stopped: the model's reply does not say what it cost, so --max-tokens cannot be applied"},
    {"stopped/disk", "stopped: the disk has less than {0} left (run.min_free_disk)"},
    {"stopped/mount",
     "stopped: {0} was replaced or removed on this machine, or put out of sight, so what was mounted over it may be gone"},
    {"stopped/evicted", "stopped: the cluster evicted the pod: {0}"},
    {"stopped/pod-deleted", "stopped: the pod was deleted"},
    {"stopped/pod-memory", "stopped: the pod ran out of memory; raise the limit with --memory"},
    {"stopped/link", "stopped: the link to the pod was lost for more than a minute"},
    {"stopped/files-gone", "the container's files could not be had at the end, so the result is as of the latest step"},
    {"stopped/copy-gone", "the agent's copy could not be read at the end, so the result is as of the latest step: {0}"},
    {"interrupted/result-inside", "the result is as of the latest step, and the container {0} may still have the rest"},
    {"stopped/files-unread", "the result lacks what only root could read in the container: {0}"},
    {"pod/ended", "the pod ended abruptly: {0}"},
    {"remasked",
     "a masked file was saved on this machine, and could be read for a moment before the sandbox was stopped"},
    {"port-taken", "port {0} is taken on this machine, so the sandbox's port {1} is at http://127.0.0.1:{2}"},
    {"limit/memory", "a process was killed at the memory limit of {0}; raise it with --memory"},
    {"limit/pids", "the limit of {0} processes and threads was hit; raise it with --pids"},
    {"container/abrupt",
     "the container ended abruptly: the engine stopped, or it was killed from outside or at the memory limit (--memory)"},
    {"container/not-removed", "{0}; the container ends by itself once its link to git-sandbox is gone"},
    {"interrupted", "git-sandbox was interrupted, and finished this run afterwards"},
    {"interrupted/copied", "this repository was copied while the run was live, and the run goes on in the original"},
    {"interrupted/unconfirmed", "{0}, so it could not confirm that the container {1} is gone"},
    {"interrupted/result-gone", "the container {0} was removed, with whatever had not been copied back"},
    {"objection/exit", "{0} exited with status {1}"},
    {"objection/stopped", "the run was stopped"},
    {"objection/tests", "the tests failed"},
    {"objection/secret", "it added a secret"},
    {"objection/serious", "the review has serious findings"},
    {"objection/not-checked", "a check could not be made"},
};

} // namespace

std::string describe(const Finding& finding)
{
    auto sentence = sentences.find(finding.kind);
    if (sentence == sentences.end())
        sentence = sentences.find(finding.kind.substr(finding.family().size()));
    if (sentence == sentences.end())
        return finding.kind + " " + join(finding.facts, " ");
    fmt::dynamic_format_arg_store<fmt::format_context> facts;
    for (const auto& fact : finding.facts)
        facts.push_back(fact);
    return fmt::vformat(sentence->second, facts) +
           (finding.commit.empty() ? "" : ", in commit " + finding.commit.substr(0, 7)) +
           (finding.step.empty() ? "" : ", in step " + finding.step + " and not at the end");
}

std::string topic_of(const Finding& finding)
{
    static const std::map<std::string, std::string> topics{{"runs-on-host", "runs outside"},
                                                           {"runs-in-ci", "runs in CI"},
                                                           {"set-aside", "runs outside"},
                                                           {"ignored-file", "ignored"},
                                                           {"left-inside", "in the sandbox"},
                                                           {"left-out", "secret"},
                                                           {"newly-ignored", "ignored"},
                                                           {"unreadable-manifest", "dependencies"},
                                                           {"new-registry", "dependencies"},
                                                           {"mask-edited", "masked"},
                                                           {"your-work", "your work"},
                                                           {"earlier-work", "earlier run"},
                                                           {"secret", "secret"}};
    return topics.contains(finding.family()) ? topics.at(finding.family()) : "look at";
}

} // namespace git_sandbox
