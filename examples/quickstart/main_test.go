package main

func Example() {
	main()
	// Output: 198 <nil>
}
