// Keeps one of the guest's cores busy. Under a counted clock each no-op takes the guest as long
// as any other instruction, and the emulator next to nothing.
int main(void)
{
	for (;;)
		__asm__(".rept 400; nop; .endr");
}
