# Builds the simulation with one line of the engine changed. The arguments after `wrong` are pairs:
# a story, and the promise that it must then report as broken.
function(plant_bug name file right wrong)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(READ ${PROJECT_SOURCE_DIR}/${file} sound)
  string(REPLACE "${right}" "${wrong}" planted "${sound}")
  if(planted STREQUAL sound)
    message(FATAL_ERROR "${file} no longer has: ${right}")
  endif()
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${planted}" @ONLY)
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_compile_options(${name} PRIVATE -O0 -w)
  target_link_libraries(${name} PRIVATE stage_simulated)
  # The first definition counts, and that is the planted one.
  target_link_options(${name} PRIVATE -Wl,--allow-multiple-definition -s)
  while(ARGN)
    list(POP_FRONT ARGN story broken)
    add_test(NAME simulation.${story}_finds_${name} COMMAND ${name} ${story} 2 4)
    set_tests_properties(simulation.${story}_finds_${name} PROPERTIES
                         PASS_REGULAR_EXPRESSION "broken: ${broken}")
  endwhile()
endfunction()

# Guards that several stories pass through.
plant_bug(publishing_a_fragment sync/copy/copier.cpp "Piece::Then::discard" "Piece::Then::publish"
          copy "no fragment has a final name" backup "no fragment has a final name")
plant_bug(trusting_a_listing sync/safety/checks.cpp
          "if (found.is(ErrorKind::not_found)) return" "if (true) return"
          copy "nothing is destroyed on a guess" shards "nothing is destroyed on a guess")
plant_bug(overwriting_an_edit sync/plan/decide.cpp
          "if (rules.overwrite || holds_intended(facts))" "if (true)"
          copy "what must stay is left alone" shards "nothing is destroyed on a guess"
          move "what must stay is left alone")
plant_bug(having_no_spare_journal sync/state/journal.cpp "return append(spare_path_, rows)" "return {}"
          copy "a rerun finishes the job" shards "a rerun finishes the job")
plant_bug(honouring_a_dead_lock sync/state/locks.cpp "return *alive ? held_by" "return true ? held_by"
          copy "a rerun finishes the job" shards "a rerun finishes the job"
          move "a rerun finishes the job" backup "a rerun finishes the job"
          restore "a rerun finishes the job")

plant_bug(forgetting_the_intent sync/apply/send.cpp
          "if (step.agreed() == nullptr && !step.destination)" "if (true)"
          copy "a rerun finishes the job")

plant_bug(forgetting_a_shards_intent sync/shards/write_shard.cpp
          "if (step.destination && !as_it_was)" "if (false)" shards "a rerun finishes the job")
plant_bug(leaving_no_mark sync/shards/shard_folder.cpp
          "if (!finished || !marked_ || !mark)" "if (!marked_ || !mark)"
          shards "unfinished shards say so")
plant_bug(ignoring_the_list sync/shards/shard_set.cpp
          "set_.list ? hold_against(*set_.list) : judge_without_list()" "(void)0"
          shards "a lost shard is noticed")
plant_bug(deleting_by_a_broken_set sync/shards/unpack.cpp "!set.is_whole() ||" ""
          shards "a lost shard deletes nothing")

plant_bug(moving_without_a_record sync/state/ledger.cpp "if (!written) {" "if (false) {"
          move "a moved file's only copy is kept")
plant_bug(heeding_one_address_only sync/safety/move_marks.cpp
          "|= may_have_been_moved_by(*other, *step)" "|= false" move "a moved file's only copy is kept")

plant_bug(removing_by_size sync/removal/confirm.cpp "print.sum.empty() ? print.digest->hex() : print.sum" "\"same\""
          removal "rm takes only what can be restored")

plant_bug(freeing_the_name_first sync/backup/backup_plan.cpp
          "step.send == PathPlan::Send::nothing || is_packed" "true"
          backup "a file keeps its name until its successor has landed")
plant_bug(keeping_no_version sync/store/displace.cpp
          "Change::rename(store.at(file->path), kept_as, file->entry)"
          "Change::remove(Checks::named_by_user(store.at(file->path)))"
          backup "(a restore succeeds|an earlier snapshot stays whole)")

plant_bug(committing_unfenced sync/store/commit.cpp "return writer.lock.confirm(cancel)" "return Status{}"
          writers "a run that has lost its lock does not commit")
plant_bug(believing_one_clock sync/upkeep/prune.cpp "if (ours - theirs < kDay)" "if (true)"
          clocks "a wrong clock ages no loss")

plant_bug(mixing_moments sync/restore/parts.cpp "if (its_version == nullptr) continue" "continue"
          restore "(a part is from its owner's moment|what must stay is left alone)")
plant_bug(restoring_a_lone_part sync/restore/spare_the_living.cpp
          "if (part != nullptr && part->writes())" "if (part != nullptr && is_restored(step_at(owners[0])))"
          restore "an old log stays away from a living database")
plant_bug(sending_the_owner_first sync/restore/spare_the_living.cpp
          "std::ranges::all_of(together.owners, is_missing)" "false"
          restore "a database never comes without its log")
plant_bug(leaving_an_orphan sync/apply/bundles.cpp "STAGE_TRY(take_back(orphans))" ""
          restore "a log never stays without its database")
plant_bug(trusting_a_loose_ref sync/restore/spare_the_living.cpp "if (after == nullptr) return" "return"
          restore "an old ref moves no branch")
plant_bug(ignoring_a_foreign_log sync/restore/spare_the_living.cpp "STAGE_TRY(look_for_foreign_logs())" ""
          restore "a database stays away from another moment's log")
plant_bug(sending_refs_first sync/backup/backup_plan.cpp "return BackupPlan::refs" "return BackupPlan::at_risk"
          job "a repository and a database come back sound")
plant_bug(recording_half_a_database sync/backup/backup_plan.cpp "database = database_for(facts)" "database"
          job "a repository and a database come back sound")
