from goalsuggest.jobs.child import main

main()
